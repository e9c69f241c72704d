package models

import (
	"cmp"

	"github.com/skep-agent/skep/sdk/pb"
)

// Advise adds what to do next to a failure of the model's server.
func (m *Model) Advise(err *pb.Error) *pb.Error {
	if err.GetFix() != "" {
		return err
	}
	switch err.GetKind() {
	case pb.ErrorKind_ERROR_KIND_AUTH:
		if m.key == "" {
			return err.WithFix(`The provider %s has no key. Give it an "apiKey" in %s.`, m.GetProvider(), m.path)
		}
		return err.WithFix("Check the key of %s, which comes from %s.", m.GetProvider(), m.KeySource())
	case pb.ErrorKind_ERROR_KIND_UNREACHABLE:
		return err.WithFix(`Start the server or check your network, or mend the "baseUrl" of %s in %s.`, m.GetProvider(), m.path)
	case pb.ErrorKind_ERROR_KIND_WRONG_ENDPOINT:
		return err.WithFix(`Check the "baseUrl" of %s in %s. It is %s, and most end in /v1.`, m.GetProvider(), m.path, m.Endpoint())
	case pb.ErrorKind_ERROR_KIND_UNKNOWN_MODEL:
		return err.WithFix(`Change the "id" %q in %s to one that %s serves.`, m.GetId(), m.path, m.Endpoint())
	default:
		return err.WithFix("%s", cmp.Or(advice[err.GetKind()], "Try again, or choose another model."))
	}
}

var advice = map[pb.ErrorKind]string{
	pb.ErrorKind_ERROR_KIND_QUOTA:      "Add credit with the provider, or choose another model.",
	pb.ErrorKind_ERROR_KIND_RATE_LIMIT: "Wait and go on, or choose another model.",
	pb.ErrorKind_ERROR_KIND_OVERFLOW:   "Send less in a new session, or use a larger window: another model's, or a local server's context size.",
	pb.ErrorKind_ERROR_KIND_REFUSED:    "Word the request another way, or choose another model.",
}
