package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/locard-dfir/locard/internal/testenv"
	"github.com/locard-dfir/locard/internal/testenv/notary"
	"github.com/locard-dfir/locard/internal/testenv/testregistry"
)

// TestScriptsWithServers runs the scripts that need a registry or witnesses of time, all on loopback.
func TestScriptsWithServers(t *testing.T) {
	testscript.Run(t, withServers(scriptParams("testdata/servers")))
}

// scriptServers is what one script has started.
type scriptServers struct {
	t                testing.TB
	calendars        []*notary.Calendar
	chain            *notary.Chain
	proxy            *testregistry.Proxy
	registryRequests int
	webhookIsDown    atomic.Bool
	posted           chan []byte
}

type scriptServersKey struct{}

// withServers adds these commands to scripts:
//
//	needs PROGRAM...      skip unless they are installed
//	expand FROM TO        copy a file, filling in its variables
//	start-registry        set $REGISTRY to a plain registry's host
//	start-registry secure set $SECURE, $CA, $USERNAME and $PASSWORD for one with TLS and a password
//	start-witnesses       set $CALENDAR, $CALENDAR2, $TSA, $ESPLORA, $RPC and $DOWN, a URL that only fails; write tsa-root.pem
//	mine                  put what the calendars hold into blocks; write headers.txt
//	start-webhook         set $WEBHOOK to a URL that takes alerts
//	webhook down|up|received  have it refuse them, take them, or print those that it took
//	requests              print how many requests the plain registry and the calendars have had
func withServers(params testscript.Params) testscript.Params {
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Values[scriptServersKey{}] = &scriptServers{t: env.T().(testing.TB)}
		return setup(env)
	}
	for name, run := range map[string]func(*scriptServers, *testscript.TestScript, []string){
		"expand":          (*scriptServers).expand,
		"needs":           (*scriptServers).needs,
		"start-registry":  (*scriptServers).startRegistry,
		"start-witnesses": (*scriptServers).startWitnesses,
		"start-webhook":   (*scriptServers).startWebhook,
		"webhook":         (*scriptServers).webhook,
		"requests":        (*scriptServers).requests,
		"mine":            (*scriptServers).mine,
	} {
		params.Cmds[name] = func(ts *testscript.TestScript, _ bool, args []string) {
			run(ts.Value(scriptServersKey{}).(*scriptServers), ts, args)
		}
	}
	return params
}

func (s *scriptServers) needs(_ *testscript.TestScript, programs []string) {
	for _, program := range programs {
		testenv.Program(s.t, program)
	}
}

func (*scriptServers) expand(ts *testscript.TestScript, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}

func (s *scriptServers) startRegistry(ts *testscript.TestScript, args []string) {
	if len(args) == 0 {
		s.proxy = testregistry.Start(s.t).Proxy(s.t)
		ts.Setenv("REGISTRY", s.proxy.Host)
		return
	}
	registry := testregistry.StartSecure(s.t)
	ts.Setenv("SECURE", registry.Host)
	ts.Setenv("CA", registry.CAFile)
	ts.Setenv("USERNAME", testregistry.Username)
	ts.Setenv("PASSWORD", testregistry.Password)
}

func (s *scriptServers) startWitnesses(ts *testscript.TestScript, _ []string) {
	s.calendars, s.chain = []*notary.Calendar{notary.NewCalendar(s.t), notary.NewCalendar(s.t)}, notary.NewChain(s.t)
	authority := notary.NewAuthority(s.t)
	ts.Setenv("CALENDAR", s.calendars[0].URL)
	ts.Setenv("CALENDAR2", s.calendars[1].URL)
	ts.Setenv("DOWN", s.chain.Esplora+"/nothing")
	ts.Setenv("TSA", authority.URL)
	ts.Setenv("ESPLORA", s.chain.Esplora)
	ts.Setenv("RPC", s.chain.RPC)
	ts.Check(os.WriteFile(ts.MkAbs("tsa-root.pem"), notary.PEM(authority.Root), 0o600))
}

func (s *scriptServers) mine(ts *testscript.TestScript, _ []string) {
	for _, calendar := range s.calendars {
		calendar.Confirm(s.chain, time.Now())
	}
	ts.Check(os.WriteFile(ts.MkAbs("headers.txt"), []byte(s.chain.HeadersFile()), 0o600))
}

func (s *scriptServers) requests(ts *testscript.TestScript, _ []string) {
	s.registryRequests += len(s.proxy.Requests())
	fmt.Fprintln(ts.Stdout(), s.registryRequests+s.calendars[0].Requests()+s.calendars[1].Requests())
}

func (s *scriptServers) startWebhook(ts *testscript.TestScript, _ []string) {
	s.posted = make(chan []byte, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.webhookIsDown.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.posted <- testenv.Must(io.ReadAll(r.Body))
	}))
	ts.Defer(server.Close)
	ts.Setenv("WEBHOOK", server.URL)
}

func (s *scriptServers) webhook(ts *testscript.TestScript, args []string) {
	s.webhookIsDown.Store(args[0] == "down")
	for args[0] == "received" && len(s.posted) > 0 {
		testenv.Must(ts.Stdout().Write(<-s.posted))
	}
}
