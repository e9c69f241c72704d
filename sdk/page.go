package sdk

import "net/http"

// GatewayWaitHeader says how long the server has to start its answer to a request through [HTTP], such
// as "30s". A timeout of the client's own would count the time that the user takes to grant the host.
const GatewayWaitHeader = "Skep-Wait"

// PageHeader returns the header for getting a page to read. A GET of a URL that the user typed
// needs no grant, and the host sends it with this header alone, so that it can carry nothing out.
func PageHeader() http.Header {
	return http.Header{
		"User-Agent":      {"Mozilla/5.0 (compatible; Skep)"},
		"Accept":          {"text/markdown, text/html;q=0.9, */*;q=0.8"},
		"Accept-Encoding": {"gzip"},
	}
}
