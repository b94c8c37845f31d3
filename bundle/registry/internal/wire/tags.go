package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const (
	// Amazon's registry refuses to list more than this at once.
	pageSize = 1000
	maxTags  = 1_000_000
)

// nextPageLink finds the query of a link that has "next" among its relations (RFC 5988).
var nextPageLink = regexp.MustCompile(`(?i)<[^>?]*\??([^>]*)>[^<]*;\s*rel\s*=\s*(?:"(?:[^"]* )?next[ "]|next\s*(?:[;,]|$))`)

// Tags lists every tag, sorted. The library's own listing refuses the second page
// from a private address that speaks TLS, having assumed that it does not.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	var tags []string
	asked := map[string]bool{}
	for query := fmt.Sprintf("n=%d", pageSize); query != ""; {
		if asked[query] || len(tags)+len(asked) > maxTags {
			return nil, fmt.Errorf("the registry's list of tags loops, or passes the limit of %d", maxTags)
		}
		asked[query] = true
		err := r.retry(ctx, 0, func(ctx context.Context) error {
			page, next, err := r.tagPage(ctx, query)
			if err == nil {
				tags = append(tags, page...)
				query = next
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags), nil
}

// tagPage takes only the query from a page's link, so that a link leads nowhere else.
func (r *Repository) tagPage(ctx context.Context, query string) (tags []string, next string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.address("tags/list", query), nil)
	if err != nil {
		return nil, "", err
	}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	if err := transport.CheckError(response, http.StatusOK); err != nil {
		return nil, "", err
	}
	var page struct{ Tags []string }
	if err := json.NewDecoder(response.Body).Decode(&page); err != nil {
		return nil, "", errors.Join(errors.New("the registry's list of tags cannot be read"), err)
	}
	// A registry need not send a link, so a full page may have another after it.
	if len(page.Tags) == pageSize && !strings.HasSuffix(query, "&last="+page.Tags[pageSize-1]) {
		next = fmt.Sprintf("n=%d&last=%s", pageSize, url.QueryEscape(page.Tags[pageSize-1]))
	}
	for _, link := range response.Header.Values("Link") {
		if match := nextPageLink.FindStringSubmatch(link); match != nil {
			// Stopping here would pass off a part of the list as the whole.
			next = match[1]
			if next == "" {
				return nil, "", errors.New("the registry's link to more tags has no query")
			}
		}
	}
	return page.Tags, next, nil
}
