package anchor

import (
	"bufio"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxHeaderReply = 4096

// ReadHeaders reads a file of block headers, for checking with no network. Each
// line is a height and that block's 80-byte header in hexadecimal; empty lines,
// and anything after #, are ignored. Blocks at adjacent heights must be linked.
func ReadHeaders(name string, file io.Reader) (*Headers, error) {
	known := map[uint64]*header{}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for number := 1; lines.Scan(); number++ {
		if err := addHeaderLine(known, lines.Text()); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", name, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(known) == 0 {
		return nil, fmt.Errorf("%s holds no block headers", name)
	}
	for _, height := range slices.Sorted(maps.Keys(known)) {
		if before := known[height-1]; before != nil && displayHash(known[height].previous()) != before.id() {
			return nil, fmt.Errorf("%s: block %d does not follow block %d", name, height, height-1)
		}
	}
	return &Headers{name: "the file " + name, known: known}, nil
}

func addHeaderLine(known map[uint64]*header, line string) error {
	line, _, _ = strings.Cut(line, "#")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return nil
	}
	height, err := strconv.ParseUint(fields[0], 10, 32)
	if err != nil || len(fields) != 2 {
		return errors.New("expected a block's height, a space, and its header in hexadecimal")
	}
	h, err := parseHeader(fields[1])
	if err != nil {
		return err
	}
	if earlier := known[height]; earlier != nil && *earlier != *h {
		return fmt.Errorf("block %d was already given, with another header", height)
	}
	known[height] = h
	return nil
}

// Esplora asks the Esplora API at a URL such as https://blockstream.info/api.
func Esplora(address string) (*Headers, error) {
	server, err := ParseServer(address)
	if err != nil {
		return nil, err
	}
	get := func(ctx context.Context, path ...string) (string, error) {
		reply, err := request{url: server.JoinPath(path...), accept: "text/plain", replyLimit: maxHeaderReply}.send(ctx)
		if isNotFound(err) {
			err = errNoSuchBlock
		}
		return strings.TrimSpace(string(reply)), err
	}
	return remoteHeaders("the Esplora server "+serverName(server),
		func(ctx context.Context, height uint64) (string, error) {
			return get(ctx, "block-height", strconv.FormatUint(height, 10))
		},
		func(ctx context.Context, id string) (string, error) { return get(ctx, "block", id, "header") },
	), nil
}

// BitcoinRPC asks a Bitcoin Core node at a URL such as http://user:password@localhost:8332.
func BitcoinRPC(address string) (*Headers, error) {
	server, err := ParseServer(address)
	if err != nil {
		return nil, err
	}
	return remoteHeaders("the Bitcoin node "+serverName(server),
		func(ctx context.Context, height uint64) (string, error) {
			return callNode(ctx, server, "getblockhash", height)
		},
		func(ctx context.Context, id string) (string, error) {
			return callNode(ctx, server, "getblockheader", id, false)
		},
	), nil
}

// remoteHeaders asks for the id at a height and then for that id's header, and
// requires that the two agree.
func remoteHeaders(name string,
	idAt func(context.Context, uint64) (string, error), headerOf func(context.Context, string) (string, error),
) *Headers {
	fetch := func(ctx context.Context, height uint64) (*header, error) {
		id, err := idAt(ctx, height)
		if err != nil {
			return nil, err
		}
		if raw, err := hex.DecodeString(id); err != nil || len(raw) != 32 {
			return nil, errors.New("its reply is not a block's hash")
		}
		text, err := headerOf(ctx, id)
		if err != nil {
			return nil, err
		}
		h, err := parseHeader(text)
		if err == nil && !strings.EqualFold(h.id(), id) {
			return nil, errors.New("it sent the header of another block than the one it named")
		}
		return h, err
	}
	return &Headers{name: name, fetch: fetch, known: map[uint64]*header{}}
}

// Bitcoin Core's error code for a height above its newest block.
const rpcInvalidParameter = -8

func callNode(ctx context.Context, server *url.URL, method string, params ...any) (string, error) {
	body, err := json.Marshal(map[string]any{"jsonrpc": "1.0", "id": "locard", "method": method, "params": params})
	if err != nil {
		return "", err
	}
	reply, sendErr := request{
		url: server, accept: "application/json", contentType: "application/json", body: body, replyLimit: maxHeaderReply,
	}.send(ctx)
	// A node explains a failed call in the body of an HTTP error.
	if status, ok := errors.AsType[statusError](sendErr); ok {
		reply = status.body
	}
	var answer struct {
		Result string
		Error  *struct {
			Code    int
			Message string
		}
	}
	err = json.Unmarshal(reply, &answer)
	switch {
	case answer.Error != nil && answer.Error.Code == rpcInvalidParameter:
		return "", errNoSuchBlock
	case answer.Error != nil:
		return "", fmt.Errorf("it refused %s: %s", method, answer.Error.Message)
	case sendErr != nil:
		return "", sendErr
	case err != nil:
		return "", errors.New("its reply is not JSON-RPC")
	}
	return answer.Result, nil
}
