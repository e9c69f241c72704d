package gateway

import (
	"io"
	"strings"
)

// maxOpening is how far into an event stream its endpoint is looked for.
const maxOpening = 64 << 10

// An endpointReader passes on an event stream, and tells of its "endpoint" event before its reader has the whole of that.
type endpointReader struct {
	io.ReadCloser
	found   func(address string)
	opening strings.Builder
}

func (r *endpointReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if r.found == nil || r.opening.Len() > maxOpening {
		return n, err
	}
	r.opening.Write(p[:n])
	var event, data string
	for line := range strings.Lines(r.opening.String()) {
		switch field, value, _ := strings.Cut(strings.TrimSpace(line), ":"); {
		case field == "event":
			event = strings.TrimSpace(value)
		case field == "data":
			data = strings.TrimSpace(value)
		case line != "\n" && line != "\r\n":
		case event == "endpoint":
			r.found(data)
			r.found = nil
			return n, err
		default:
			event, data = "", ""
		}
	}
	return n, err
}
