package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"timemachine/plugin/advice"
	"timemachine/plugin/check"
	"timemachine/plugin/store"
	"timemachine/plugin/verdict"
)

// Run runs one of tm's commands, and returns its JSON. The page shows what the terminal does because it asks the same commands.
type Run func(ctx context.Context, args []string) (json []byte, err error)

// Server serves one repository's page to one user.
type Server struct {
	store    *store.Store
	run      Run
	listener net.Listener
	port     string
	token    string
	// ticket stands in for the token once, on the command line of a browser, which other users can read.
	ticket     string
	ticketUsed atomic.Bool
}

// Listen takes a port on loopback; 0 is any.
func Listen(s *store.Store, port int, run Run) (*Server, error) {
	listener, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, advice.Errorf("Give another --port, or none.", "cannot serve the page: %w", err)
	}
	_, taken, _ := net.SplitHostPort(listener.Addr().String())
	return &Server{store: s, run: run, listener: listener, port: taken, token: rand.Text(), ticket: rand.Text()}, nil
}

// URL opens the page for as long as this run lasts.
func (s *Server) URL() string { return "http://127.0.0.1:" + s.port + "/?token=" + s.token }

// OneTimeURL opens it once.
func (s *Server) OneTimeURL() string { return "http://127.0.0.1:" + s.port + "/?ticket=" + s.ticket }

// Serve returns when ctx ends, and the requests that were under way have.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'", "X-Content-Type-Options": "nosniff",
		"Referrer-Policy": "same-origin", "Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	q, origin := r.URL.Query(), r.Header.Get("Origin")
	route, isAPI := strings.CutPrefix(r.URL.Path, "/api/")
	switch {
	case r.Host != "127.0.0.1:"+s.port && r.Host != "localhost:"+s.port || origin != "" && origin != "http://"+r.Host:
		http.Error(w, "This page answers only to itself, on this machine.", http.StatusForbidden)
	case same(q.Get("ticket"), s.ticket) && !s.ticketUsed.Swap(true):
		http.Redirect(w, r, s.URL(), http.StatusSeeOther)
	case !same(q.Get("token"), s.token) && !same(r.Header.Get("X-Token"), s.token):
		http.Error(w, "Open the address that tm ui printed. It is new at each run.", http.StatusForbidden)
	case r.Method == http.MethodPost && isAPI:
		var a action
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 64<<10)).Decode(&a); err != nil {
			http.Error(w, "The request is not JSON.", http.StatusBadRequest)
			return
		}
		s.answer(w, r, a.command(route))
	case r.Method != http.MethodGet || (&action{}).command(route) != nil:
		http.Error(w, "Reading takes GET, and changing takes POST.", http.StatusMethodNotAllowed)
	case r.URL.Path == "/":
		page, csp, _ := render(map[string]any{"project": filepath.Base(s.store.Repo.Root)}, "'self'")
		w.Header().Set("Content-Security-Policy", csp+"; frame-ancestors 'none'")
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, page)
	case route == "stamp":
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.stamp())
	default:
		s.answer(w, r, query(route, q))
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, args []string) {
	if args == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	result, err := s.run(r.Context(), args)
	if len(result) > 0 { // A FAIL is an answer too.
		_, _ = w.Write(result)
		return
	}
	w.WriteHeader(http.StatusConflict)
	err = cmp.Or(err, errors.New("tm gave no answer"))
	_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error(), "next": advice.Next(err)})
}

// stamp changes whenever the record does. It starts no process, so an open page costs next to nothing.
func (s *Server) stamp() string {
	paths := []string{verdict.Path(s.store), s.store.Path("saves.json"), s.store.Repo.Abs(check.File)}
	entries, _ := os.ReadDir(s.store.Path("sessions"))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			paths = append(paths, s.store.Path("sessions", entry.Name()))
		}
	}
	sum := sha256.New()
	for _, path := range paths {
		_, _ = fmt.Fprint(sum, store.StampOf(path))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
