package api

import (
	"crypto/subtle"
	"io/fs"
	"net/http"
	"net/url"
)

// ContentSecurityPolicy lets the page load nothing but its own files.
const ContentSecurityPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"font-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Guard returns the UI and the API for a browser on this machine. API calls need the token.
func (s *Service) Guard(assets fs.FS, token string) http.Handler {
	calls := s.Handler()
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(assets))
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "Open the address that `skep serve` printed: it has the token.", http.StatusUnauthorized)
			return
		}
		calls.ServeHTTP(w, r)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Another name means that some site's DNS points here. Another port is only a tunnel.
		name, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin")
		if name != "127.0.0.1" && name != "localhost" && name != "::1" || origin != "" && origin != "http://"+r.Host {
			http.Error(w, "Skep answers only its own page, on loopback.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", ContentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		mux.ServeHTTP(w, r)
	})
}
