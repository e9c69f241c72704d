// Package apierror reads a model server's failures into the kinds that the host acts on.
package apierror

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skep-agent/skep/sdk/pb"
)

// Broken explains a request that got no whole answer.
func Broken(err error) *pb.Error {
	if known, ok := errors.AsType[*pb.Error](err); ok {
		return known
	}
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_NETWORK, "The connection broke before the reply ended: %v.", err)
}

// FromResponse explains an answer whose status is an error.
func FromResponse(resp *http.Response) *pb.Error {
	body, _ := io.ReadAll(resp.Body) // The gateway has bounded it.
	status := fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode))
	err := explain(resp.StatusCode, "The server answered "+strings.TrimSpace(status), body)
	err.RetryAfterMs = retryAfter(resp.Header)
	return err
}

// FromStream explains an error that came as an event, after a status of 200.
func FromStream(data []byte) *pb.Error {
	status := int(cmp.Or(gjson.GetBytes(data, "error.code").Int(), gjson.GetBytes(data, "code").Int()))
	if status < 400 || status > 599 {
		status = http.StatusInternalServerError
	}
	return explain(status, "The server reported an error", data)
}

func explain(status int, lead string, body []byte) *pb.Error {
	if said := strings.TrimSuffix(message(body), "."); said != "" {
		lead += ": " + said
	}
	return pb.Errorf(kind(status, strings.ToLower(string(body))), "%s.", lead)
}

// message finds the words for a person, wherever this server puts them.
func message(body []byte) string {
	text := string(body)
	for _, path := range []string{"error.message", "0.error.message", "error", "message", "detail"} {
		if found := gjson.GetBytes(body, path); gjson.ValidBytes(body) && found.Exists() {
			// A router's own message says only that the real provider failed.
			text = found.String() + " " + gjson.GetBytes(body, "error.metadata.raw").String()
			break
		}
	}
	if text = strings.Join(strings.Fields(text), " "); strings.HasPrefix(text, "<") {
		return ""
	}
	return fmt.Sprintf("%.600s", text)
}

// kind goes by the status first, since a 429's talk of too many tokens is no overflow.
func kind(status int, body string) pb.ErrorKind {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(body, phrase) })
	}
	switch {
	case status == http.StatusPaymentRequired || says("insufficient_quota", "credit balance"):
		return pb.ErrorKind_ERROR_KIND_QUOTA
	case status == http.StatusTooManyRequests:
		return pb.ErrorKind_ERROR_KIND_RATE_LIMIT
	case status == http.StatusUnauthorized || says("api key not valid", "valid api key", "invalid_api_key", "incorrect api key"):
		return pb.ErrorKind_ERROR_KIND_AUTH
	case status == http.StatusRequestEntityTooLarge ||
		says("context_length", "context length", "context size", "context window", "prompt is too long"):
		return pb.ErrorKind_ERROR_KIND_OVERFLOW
	case says("content_filter", "content_policy", "moderation"):
		return pb.ErrorKind_ERROR_KIND_REFUSED
	case status < 500 && says("model_not_found", "unknown model", "invalid model", "not a valid model", "model not exist"),
		status == http.StatusNotFound && says("model") && !says("<html", "/chat/completions"):
		return pb.ErrorKind_ERROR_KIND_UNKNOWN_MODEL
	case status == http.StatusForbidden:
		return pb.ErrorKind_ERROR_KIND_AUTH
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented:
		return pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT
	case status >= 500 || status == http.StatusRequestTimeout:
		return pb.ErrorKind_ERROR_KIND_OVERLOADED
	default:
		return pb.ErrorKind_ERROR_KIND_BAD_REQUEST
	}
}

// retryAfter returns milliseconds, or zero where the header is missing or unreadable.
func retryAfter(header http.Header) uint32 {
	ms, _ := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64)
	seconds, _ := strconv.ParseFloat(header.Get("Retry-After"), 64)
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(at).Seconds()
	}
	if ms = cmp.Or(ms, seconds*1000); ms > 0 {
		return uint32(min(ms, math.MaxUint32))
	}
	return 0
}
