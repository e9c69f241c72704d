// Package apierror reads a model server's failures into the kinds that the host acts on.
package apierror

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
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

// Filtered explains a reply that the provider's filter stopped, for a reason that may be empty.
func Filtered(reason string) *pb.Error {
	if reason != "" {
		reason = ": " + strings.TrimSuffix(reason, ".")
	}
	return pb.Errorf(pb.ErrorKind_ERROR_KIND_REFUSED, "The provider's content filter stopped the reply%.600s.", reason)
}

// FromResponse explains an answer whose status is an error.
func FromResponse(resp *http.Response, body []byte) *pb.Error {
	status := fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode))
	err := explain(resp.StatusCode, "The server answered "+strings.TrimSpace(status), body)
	err.RetryAfterMs = cmp.Or(retryAfter(resp.Header), err.GetRetryAfterMs())
	passing := err.GetKind() == pb.ErrorKind_ERROR_KIND_RATE_LIMIT || err.GetKind() == pb.ErrorKind_ERROR_KIND_OVERLOADED
	switch retry := resp.Header.Get("X-Should-Retry"); {
	case retry == "true" && !passing && err.GetKind() != pb.ErrorKind_ERROR_KIND_OVERFLOW:
		err.Kind = pb.ErrorKind_ERROR_KIND_OVERLOADED
	case retry == "false" && passing:
		err.Kind = pb.ErrorKind_ERROR_KIND_UNSPECIFIED // The host neither tries that again nor mends the history.
	}
	return err
}

// FromStream explains an error that came as an event, after a status of 200.
func FromStream(data []byte) *pb.Error {
	status := 0
	for _, code := range gjson.GetManyBytes(data, "error.code", "code", "error.type") {
		if status < 400 || status > 599 {
			status = cmp.Or(int(code.Int()), statusOf(code.Str))
		}
	}
	if status < 400 || status > 599 {
		status = http.StatusInternalServerError
	}
	return explain(status, "The server reported an error", data)
}

// statusOf returns the status that goes with one of Anthropic's or OpenAI's names for an error, or zero.
func statusOf(name string) int {
	switch name {
	case "authentication_error":
		return http.StatusUnauthorized
	case "billing_error":
		return http.StatusPaymentRequired
	case "permission_error":
		return http.StatusForbidden
	case "not_found_error", "model_not_found":
		return http.StatusNotFound
	case "request_too_large":
		return http.StatusRequestEntityTooLarge
	case "rate_limit_error", "rate_limit_exceeded", "too_many_requests":
		return http.StatusTooManyRequests
	}
	if strings.HasPrefix(name, "invalid_") || strings.Contains(name, "image") {
		return http.StatusBadRequest
	}
	return 0
}

func explain(status int, lead string, body []byte) *pb.Error {
	if said := strings.TrimSuffix(message(body), "."); said != "" {
		lead += ": " + said
	}
	err := pb.Errorf(kind(status, strings.ToLower(string(body))), "%s.", lead)
	if status == http.StatusTooManyRequests && overAllowance(body) {
		err.Kind, err.Fix = pb.ErrorKind_ERROR_KIND_QUOTA, `No wait mends that. Compact the session, give the model a smaller "maxTokens" in models.json, or raise the limit with the provider.`
	}
	// Gemini puts the wait in a RetryInfo, and OpenAI, once a stream has begun, in a sentence.
	if wait := regexp.MustCompile(`(?:"retryDelay":\s*"|try again in )((?:[\d.]+(?:ms|s|m|h))+)`).FindSubmatch(body); wait != nil {
		delay, _ := time.ParseDuration(string(wait[1]))
		err.RetryAfterMs = uint32(min(delay.Milliseconds(), math.MaxUint32))
	}
	return err
}

// overAllowance reports whether one request asks for more tokens than a whole minute allows.
func overAllowance(body []byte) bool {
	found := regexp.MustCompile(`Request too large .*Limit (\d+), Requested (\d+)`).FindSubmatch(body)
	if found == nil {
		return false
	}
	limit, _ := strconv.Atoi(string(found[1]))
	requested, _ := strconv.Atoi(string(found[2]))
	return requested > limit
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

// overflows are the servers' ways to say that a request is too long.
var overflows = []string{
	"context_length", "context length", "context size", "context window", "context limit",
	"prompt is too long", "prompt too long", "input is too long", "maximum prompt length", "maximum allowed input length",
	"input token count", "payload size exceeds", "reduce the length of the messages", "exceeded model token limit", "range of input length",
}

// unpaid are their ways to say that the account is out of money, under whatever status.
var unpaid = []string{
	"insufficient_quota", "credit balance", "api usage limits", "enable billing",
	"insufficient balance", "exceeded_current_quota", "used all available credits", "spend_limit_exceeded",
}

// unrendered are llama.cpp's and Ollama's words, under a status of 500, for a history that the model can't be given.
var unrendered = []string{"jinja", "raise_exception", "chat template", "template: ", "roles must alternate", "input is not supported", "failed to load image"}

func hasAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// hiccup reports whether a router's provider failed with no reason, or with one that passes.
func hiccup(body string) bool {
	raw := strings.Trim(gjson.Get(body, "error.metadata.raw").String(), `" `)
	return strings.Contains(body, "no models provided") || strings.Contains(body, "provider returned error") &&
		(raw == "" || raw == "error" || hasAny(raw, "temporarily", "timed out", "overloaded", "internal server error", "bad gateway"))
}

// kind goes by the status first, since a 429's talk of too many tokens is no overflow.
func kind(status int, body string) pb.ErrorKind {
	says := func(phrases ...string) bool { return hasAny(body, phrases...) }
	switch {
	case says("tool_use_failed", "output_parse_failed"): // Groq's, for one sample. It quotes the model, who may say anything.
		return pb.ErrorKind_ERROR_KIND_OVERLOADED
	case status == http.StatusPaymentRequired || says(unpaid...),
		status == http.StatusTooManyRequests && says("perday", "limit: 0,", "credits are depleted"): // Gemini's, which no wait mends
		return pb.ErrorKind_ERROR_KIND_QUOTA
	case status == http.StatusTooManyRequests:
		return pb.ErrorKind_ERROR_KIND_RATE_LIMIT
	case status == http.StatusUnauthorized || says("api key not valid", "valid api key", "invalid_api_key", "api_key_invalid", "incorrect api key"):
		return pb.ErrorKind_ERROR_KIND_AUTH
	case status == http.StatusRequestEntityTooLarge || says(overflows...):
		return pb.ErrorKind_ERROR_KIND_OVERFLOW
	case says("content_filter", "content filtering", "content_policy", "policy_violation", "bio_policy", "cyber_policy", "usage policy", "moderation"):
		return pb.ErrorKind_ERROR_KIND_REFUSED
	case status == http.StatusNotFound && says("item with id", "support image input"),
		status == http.StatusInternalServerError && says(unrendered...): // The history is at fault.
		return pb.ErrorKind_ERROR_KIND_BAD_REQUEST
	case hiccup(body):
		return pb.ErrorKind_ERROR_KIND_OVERLOADED
	case status < 500 && says("model_not_found", "unknown model", "invalid model", "not a valid model", "model not exist"),
		status == http.StatusNotFound && says("model") && !says("<html", "/chat/completions", ":streamgeneratecontent"):
		return pb.ErrorKind_ERROR_KIND_UNKNOWN_MODEL
	case status == http.StatusForbidden:
		return pb.ErrorKind_ERROR_KIND_AUTH
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented:
		return pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict:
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
