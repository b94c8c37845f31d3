// Package serve shows the page of report.html over a whole case, to one browser on this machine.
package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/locard-dfir/locard/bundle"
	"github.com/locard-dfir/locard/internal/safetext"
	"github.com/locard-dfir/locard/report"
	"github.com/locard-dfir/locard/report/internal/workbench"
)

// A Case is a checked case with its analysis. That must have had analyze.Options.KeepCase.
type Case struct {
	Bundle *bundle.Case
	Report *report.Report
	// Close is called once nothing reads the case any more.
	Close func() error
}

// Options say what a Server shows.
type Options struct {
	// Open checks and analyzes the case. It is called again after each mark.
	Open func() (*Case, error)
	// Mark, if set, records an analyst's verdict on a finding or an incident of the open case.
	Mark func(open *Case, id, verdict, note string) error
	// Port is on loopback. With 0 the system picks a free one.
	Port int
}

// A Server serves one case.
type Server struct {
	options  Options
	listener net.Listener
	guard    *guard

	mu     sync.RWMutex // held for writing only while a mark changes the case
	open   *Case        // nil if the case could not be opened again
	failed error
	page   *workbench.Served
	view   *bundle.View
}

// Listen opens the case, and takes a port on loopback. Call Serve next.
func Listen(ctx context.Context, options Options) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, listener: listener, guard: newGuard(listener.Addr().(*net.TCPAddr))}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return s, nil
}

// URL returns the address to open. It works once, for one browser.
func (s *Server) URL() string { return s.guard.url() }

func (s *Server) load() (err error) {
	open, err := s.options.Open()
	if err != nil {
		return err
	}
	if s.view, err = open.Bundle.View(0); err != nil {
		return errors.Join(err, open.Close())
	}
	s.open = open
	s.page = open.Report.Served(s.options.Mark != nil)
	return nil
}

// Serve answers until ctx ends, and then closes the case.
func (s *Server) Serve(ctx context.Context) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+s.guard.path+"{$}", s.reading("text/html; charset=utf-8", s.writePage))
	routes.HandleFunc("GET "+s.guard.path+"records", s.reading("application/json", s.writeRecords))
	routes.HandleFunc("GET "+s.guard.path+"search", s.reading("application/json", s.writeHits))
	routes.HandleFunc("GET "+s.guard.path+"passage", s.reading("application/json", s.writePassage))
	routes.HandleFunc("POST "+s.guard.path+"mark", s.mark)
	server := &http.Server{
		Handler: s.guard.protect(routes), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports what matters
	defer stop()
	err := server.Serve(s.listener)
	if errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open != nil {
		err = errors.Join(err, s.open.Close())
	}
	s.open, s.failed = nil, http.ErrServerClosed
	return err
}

// reading sends what write gives only once it is whole, so that a failure is never taken for a short answer.
func (s *Server) reading(contentType string, write func(*bytes.Buffer, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var reply bytes.Buffer
		if err := s.whileOpen(func() error { return write(&reply, r) }); err != nil {
			fail(w, err)
			return
		}
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(reply.Bytes()) // the browser may have gone
	}
}

func (s *Server) whileOpen(read func() error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.open == nil {
		return s.failed
	}
	return read()
}

func fail(w http.ResponseWriter, err error) {
	http.Error(w, safetext.Line(safetext.Mask(err.Error())), http.StatusBadRequest)
}

func (s *Server) writePage(reply *bytes.Buffer, _ *http.Request) error {
	return s.page.WritePage(reply)
}

func (s *Server) writeRecords(reply *bytes.Buffer, r *http.Request) error {
	number, err := strconv.Atoi(r.FormValue("session"))
	if err != nil {
		return errors.New("the session is not a number")
	}
	records, err := s.page.Records(r.Context(), number)
	reply.Write(records)
	return err
}

// maxMark bounds the request for a mark.
const maxMark = 64 << 10

func (s *Server) mark(w http.ResponseWriter, r *http.Request) {
	if s.options.Mark == nil {
		fail(w, errors.New("start 'locard serve' with --key to record verdicts"))
		return
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		fail(w, errors.New("a mark is sent as JSON"))
		return
	}
	var mark struct{ ID, Verdict, Note string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMark)).Decode(&mark); err != nil {
		fail(w, err)
		return
	}
	if err := s.markAndReload(mark.ID, mark.Verdict, mark.Note); err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write([]byte("{}\n"))
}

func (s *Server) markAndReload(id, verdict, note string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		return s.failed
	}
	if err := s.options.Mark(s.open, id, verdict, note); err != nil {
		return err
	}
	err := s.open.Close()
	s.open = nil
	if err == nil {
		err = s.load()
	}
	if err != nil {
		s.failed = fmt.Errorf("the verdict is in the case, but the case could not be opened again: %w", err)
		return s.failed
	}
	return nil
}
