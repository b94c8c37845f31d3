package outbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Webhook is where alerts are posted. Its URL and headers may be secrets, and no error gives them.
type Webhook struct {
	url    *url.URL
	header http.Header
	// firstWait is the pause before the second attempt. Each later one is twice as long.
	firstWait time.Duration
}

// ParseWebhook reads a URL, and then any headers, each as "Name: value".
func ParseWebhook(lines []string) (*Webhook, error) {
	hook := &Webhook{header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"locard"}}, firstWait: 500 * time.Millisecond}
	var err error
	if len(lines) > 0 {
		hook.url, err = url.Parse(lines[0])
	}
	if hook.url == nil || err != nil || hook.url.Host == "" || hook.url.Scheme != "https" && hook.url.Scheme != "http" {
		return nil, errors.New("expected a URL that starts with https:// or http://")
	}
	for i, line := range lines[1:] {
		name, value, isHeader := strings.Cut(line, ":")
		if !isHeader || name == "" || strings.ContainsAny(name, " \t") {
			return nil, fmt.Errorf("entry %d is not a header such as Authorization: Bearer TOKEN", i+2)
		}
		hook.header.Set(name, strings.TrimSpace(value))
	}
	return hook, nil
}

const (
	attempts    = 4
	longestWait = 30 * time.Second
)

// A redirect is not followed: it would turn the POST into a GET that seems to succeed.
var client = &http.Client{
	Timeout:       20 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// refusal is an answer other than success.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
}

func (r refusal) isOfThisAlert() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusUnprocessableEntity
}

func (r refusal) mayPass() bool {
	return r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
}

func (w *Webhook) post(ctx context.Context, alert []byte) error {
	wait := w.firstWait
	for attempt := 1; ; attempt++ {
		err := w.postOnce(ctx, alert)
		if err == nil {
			return nil
		}
		refused, wasAnswered := errors.AsType[refusal](err)
		if attempt == attempts || wasAnswered && !refused.mayPass() {
			return fmt.Errorf("%s: %w", w.url.Host, err)
		}
		select {
		case <-time.After(min(max(wait, refused.retryAfter), longestWait)):
			wait *= 2
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *Webhook) postOnce(ctx context.Context, alert []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url.String(), bytes.NewReader(alert))
	if err != nil {
		return errors.New("its URL cannot be used")
	}
	request.Header = w.header.Clone()
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the wrapper repeats the URL
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return refusal{response.StatusCode, time.Duration(seconds) * time.Second}
}
