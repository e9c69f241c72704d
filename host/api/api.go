// Package api is the one API that the window, the browser and the CLI use.
// Its calls are documented in the .proto files of apipb.
package api

import (
	"context"
	"errors"
	"net/http"

	"connectrpc.com/connect"

	"github.com/skep-agent/skep/host/api/apipb"
	"github.com/skep-agent/skep/host/equip"
	"github.com/skep-agent/skep/host/session"
	"github.com/skep-agent/skep/host/terminal"
	"github.com/skep-agent/skep/sdk/pb"
	"github.com/skep-agent/skep/store"
)

// Service implements the services of apipb. The CLI calls it directly.
type Service struct {
	Store     *store.Store
	Sessions  *session.Sessions
	Equipment *equip.Equipment
	Terminals *terminal.Terminals

	hashes hashes
}

// Handler returns the Connect routes of every service. They check nothing of the caller: see [Service.Guard].
func (s *Service) Handler() http.Handler {
	options := connect.WithHandlerOptions(
		connect.WithReadMaxBytes(8*MaxMessageSize), // JSON may take six bytes for one.
		connect.WithCompression("gzip", nil, nil),  // It would only cost time on loopback.
		connect.WithInterceptors(connect.UnaryInterceptorFunc(func(next connect.UnaryFunc) connect.UnaryFunc {
			return func(ctx context.Context, req connect.AnyRequest) (connect.AnyResponse, error) {
				resp, err := next(ctx, req)
				return resp, withDetail(err)
			}
		})))
	mux := http.NewServeMux()
	mux.Handle(apipb.NewSkepServiceHandler(s, options))
	mux.Handle(apipb.NewWorktreesServiceHandler(s, options))
	mux.Handle(apipb.NewPluginServiceHandler(s, options))
	mux.Handle(apipb.NewMcpServiceHandler(s, options))
	mux.Handle(apipb.NewProcessServiceHandler(s, options))
	mux.Handle(apipb.NewChangesServiceHandler(&Changes{Service: s}, options))
	return mux
}

// withDetail lets the client read err as a [pb.Error].
func withDetail(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	failure, code := pb.AsError(err), connect.CodeFailedPrecondition
	if failure.GetKind() == pb.ErrorKind_ERROR_KIND_UNSPECIFIED {
		code = connect.CodeInternal
	}
	wrapped := connect.NewError(code, failure)
	if detail, err := connect.NewErrorDetail(failure); err == nil {
		wrapped.AddDetail(detail)
	}
	return wrapped
}
