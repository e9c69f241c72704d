package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

type answer = func(*pb.HostCall) *pb.HostReply

// host returns how to reply to the host calls of one invocation. Rule refuses those that it may not make.
func (c *Client) host(answer answer, rule func(*pb.HostCall) error) func(*pb.HostCall) (*pb.HostReply, error) {
	made := map[string]int{}
	return func(call *pb.HostCall) (*pb.HostReply, error) {
		terms := c.Manifest.Permissions.Terms(call)
		if !terms.Permitted {
			return nil, undeclared(terms.Permission)
		}
		if made[terms.What]++; made[terms.What] > terms.Most {
			return nil, fmt.Errorf("it passed its limit of %d %s", terms.Most, terms.What)
		}
		if err := rule(call); err != nil {
			return nil, err
		}
		if answer != nil {
			if reply := answer(call); reply != nil {
				return reply, nil
			}
		}
		switch call.GetKind().(type) {
		case *pb.HostCall_Model, *pb.HostCall_Turn:
			return &pb.HostReply{Text: "Done."}, nil
		case *pb.HostCall_Models:
			return &pb.HostReply{Models: []string{"example/one", "example/two"}}, nil
		case *pb.HostCall_Settings:
			text, err := json.Marshal(c.Manifest.Settings.With(nil))
			return &pb.HostReply{Text: string(text)}, err
		}
		return &pb.HostReply{}, nil
	}
}

func anyButTurns(call *pb.HostCall) error {
	if call.GetTurn() != nil {
		return errors.New("it asked for a turn, which only a slash command can, or a runEnd hook after a run that is done")
	}
	return nil
}

func undeclared(permission string) error {
	return fmt.Errorf("it needs the %q permission, which its manifest doesn't have", permission)
}

// failing is a host whose every call fails.
func failing(*pb.HostCall) *pb.HostReply {
	return &pb.HostReply{Error: pb.Errorf(pb.ErrorKind_ERROR_KIND_QUOTA, "This call fails on purpose.")}
}

// State returns what the plugin has asked to have remembered.
func (c *Client) State() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.state)
}

func (c *Client) remember(changes map[string]string) error {
	if len(changes) > 0 && !c.Manifest.Permissions.State {
		return undeclared("state")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == nil {
		c.state = map[string]string{}
	}
	maps.Copy(c.state, changes)
	maps.DeleteFunc(c.state, func(_, value string) bool { return value == "" })
	return nil
}

// SetServer has server answer the plugin's requests, in place of a model's server or a host on the web.
func (c *Client) SetServer(server http.Handler) { c.server.Store(&server) }

// ServeHTTP is the plugin's gateway. Nothing goes from it to the network.
func (c *Client) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(kind pb.ErrorKind, cause string) {
		w.Header().Set(sdk.GatewayErrorHeader, cause)
		w.Header().Set(sdk.GatewayKindHeader, kind.String())
		w.WriteHeader(http.StatusBadGateway)
	}
	if !r.URL.IsAbs() && !c.routed(r) {
		refuse(pb.ErrorKind_ERROR_KIND_SETUP, fmt.Sprintf("%s %s is not among the manifest's routes.", r.Method, r.URL.EscapedPath()))
	} else if server := c.server.Load(); server == nil {
		refuse(pb.ErrorKind_ERROR_KIND_UNREACHABLE, "There is no network during a check.")
	} else {
		(*server).ServeHTTP(w, r)
	}
}

func (c *Client) routed(r *http.Request) bool {
	for _, api := range c.Manifest.APIs {
		if mux, err := routes(api); err == nil {
			if _, pattern := mux.Handler(r); pattern != "" {
				return true
			}
		}
	}
	return false
}

func routes(api sdk.API) (mux *http.ServeMux, err error) {
	defer func() { // net/http has no other way to tell of a bad pattern.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	mux = http.NewServeMux()
	for _, route := range api.Routes {
		mux.Handle(route, http.NotFoundHandler())
	}
	return mux, nil
}
