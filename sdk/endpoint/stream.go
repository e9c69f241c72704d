package endpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/apierror"
	"github.com/skep-agent/skep/sdk/pb"
)

// Progress is how far a reply has come.
type Progress int

// The stages of a reply.
const (
	Waiting Progress = iota
	// Begun is enough for a stream that then says [DONE].
	Begun
	// Finished means that the reply is whole, or has failed, though its usage may follow.
	Finished
	// Closed means that nothing follows.
	Closed
)

// Read gives take each event of a stream, or the whole answer of a server that doesn't stream.
// The SDKs' own event types take several times as long to decode as a lean E.
// What names the answer that is due, for an error.
func Read[E any](resp *http.Response, what string, take func(event *E, data []byte) (Progress, error)) error {
	s := &stream{what: what}
	s.take = func(data []byte) error {
		var event E
		if json.Unmarshal(data, &event) != nil {
			return s.foreign(data)
		}
		progress, err := take(&event, data)
		s.progress = max(s.progress, progress)
		return err
	}
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch mediaType {
	case "text/html":
		return pb.Errorf(pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT, "The server answered with a web page.")
	case "application/json":
		body, err := io.ReadAll(io.LimitReader(resp.Body, sdk.MaxMessageSize))
		if err != nil {
			return apierror.Broken(err)
		}
		if err := s.take(body); err != nil || s.progress >= Finished {
			return err
		}
		return s.foreign(body)
	}
	return s.read(resp, mediaType)
}

type stream struct {
	what     string
	take     func(data []byte) error
	progress Progress
}

func (s *stream) foreign(data []byte) error {
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT, "The server's answer is not %s: %.200s", s.what, data)
}

func (s *stream) read(resp *http.Response, mediaType string) error {
	// Past the end, a server that holds the connection open loses it. Others keep it for the next request.
	body := resp.Body
	linger := time.AfterFunc(math.MaxInt64, func() { _ = body.Close() })
	defer linger.Stop()
	var stray strayError
	var start limitedBuffer
	var failure error
	// Some servers leave the last event unterminated.
	events := ssestream.NewDecoder(&http.Response{
		Body: io.NopCloser(io.MultiReader(io.TeeReader(body, io.MultiWriter(&start, &stray)), strings.NewReader("\n\n"))),
	})
	for done := false; events.Next(); {
		data := bytes.TrimSpace(events.Event().Data)
		if done || len(data) == 0 {
			continue
		}
		if done = string(data) == "[DONE]"; done && s.progress > Waiting {
			s.progress = Closed
		} else if !done {
			if err := s.take(data); err != nil {
				if !json.Valid(data) && !events.Next() {
					break // It was cut off.
				}
				if failure = cmp.Or(failure, err); s.progress < Finished {
					return failure
				}
			}
		}
		if done = done || s.progress == Closed; done {
			linger.Reset(200 * time.Millisecond)
		} else if s.progress == Finished {
			linger.Reset(2 * time.Second)
		}
	}
	switch {
	case s.progress >= Finished:
		return failure
	case stray.find() != nil && mediaType == "text/event-stream":
		return apierror.FromStream(stray.find())
	case mediaType != "text/event-stream" && s.progress == Waiting && events.Err() == nil:
		return s.foreign(start)
	}
	return apierror.Broken(cmp.Or(events.Err(), io.ErrUnexpectedEOF))
}

const keptBytes = 4 << 10

// A limitedBuffer keeps the start of what is written to it.
type limitedBuffer []byte

func (b *limitedBuffer) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), keptBytes-len(*b))]...)
	return len(p), nil
}

// A strayError keeps the end of a stream, where an error may be that is no event:
// llama.cpp puts it in a field named "error", and Gemini sends bare JSON.
type strayError []byte

func (e *strayError) Write(p []byte) (int, error) {
	if len(*e) > 2*keptBytes {
		*e = append((*e)[:0], (*e)[len(*e)-keptBytes:]...)
	}
	*e = append(*e, p[max(0, len(p)-keptBytes):]...)
	return len(p), nil
}

func (e strayError) find() []byte {
	end := append([]byte("\n"), e...)
	if _, rest, found := bytes.Cut(end, []byte("\nerror:")); found {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		return line
	}
	if i := bytes.Index(end, []byte("\n{")); i >= 0 && json.Valid(end[i:]) {
		return end[i:]
	}
	return nil
}
