package apierror_test

import (
	"net/http"
	"testing"

	"github.com/skep-agent/skep/sdk/apierror"
)

func TestAFailureHasTheKindOfItsCauseWhateverItsStatus(t *testing.T) {
	const relayed = `"Provider returned error","metadata":{"raw":`
	for _, c := range []struct {
		status               int
		retry, message, want string
	}{
		{500, "", `"Error: Jinja Exception: No user query found in messages."`, "BAD_REQUEST"},
		{500, "", `"image input is not supported - hint: you may need to provide the mmproj"`, "BAD_REQUEST"},
		{500, "", `"Conversation roles must alternate user/assistant"`, "BAD_REQUEST"},
		{500, "", `"Compute error"`, "OVERLOADED"},
		{409, "", `"Conflict"`, "OVERLOADED"},
		{400, "", `"Failed to call a function.","code":"tool_use_failed","failed_generation":"grep context_length"`, "OVERLOADED"},
		{400, "", relayed + `"ERROR"}`, "OVERLOADED"},
		{404, "", relayed + `"The model is temporarily unavailable"}`, "OVERLOADED"},
		{400, "", relayed + `"At most 1 image is allowed"}`, "BAD_REQUEST"},
		{429, "", relayed + `"m is temporarily rate-limited upstream"}`, "RATE_LIMIT"},
		{429, "", `"Insufficient balance or no resource package. Please recharge."`, "QUOTA"},
		{403, "", `"Your team has either used all available credits or reached its monthly spending limit."`, "QUOTA"},
		{429, "", `"Request too large for m on tokens per min (TPM): Limit 30000, Requested 31538."`, "QUOTA"},
		{429, "", `"Request too large for m on tokens per min (TPM): Limit 30000, Requested 9000."`, "RATE_LIMIT"},
		{429, "", `"Rate limit reached (TPM): Limit 30000, Used 28000, Requested 4000. Reduce the length of the messages."`, "RATE_LIMIT"},
		{400, "true", `"A lock timed out"`, "OVERLOADED"},
		{429, "true", `"Slow down"`, "RATE_LIMIT"},
		{500, "false", `"Broken for good"`, "UNSPECIFIED"},
		{401, "false", `"Who?"`, "AUTH"},
	} {
		resp := &http.Response{StatusCode: c.status, Header: http.Header{"X-Should-Retry": {c.retry}}}
		if got := apierror.FromResponse(resp, []byte(`{"error":{"message":`+c.message+`}}`)).GetKind(); got.String() != "ERROR_KIND_"+c.want {
			t.Errorf("%v: got %v", c, got)
		}
	}
}
