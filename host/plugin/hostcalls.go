package plugin

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/skep-agent/skep/sdk/pb"
)

// An Answer carries out a host call that the plugin's manifest permits.
type Answer func(context.Context, *pb.HostCall) (*pb.HostReply, error)

// answerer returns how to reply to the host calls of one invocation. Its error ends that.
func (i *Instance) answerer(answer Answer) func(context.Context, *pb.HostCall) (*pb.HostReply, error) {
	plugin, made := i.spec.Plugin, map[string]int{}
	return func(ctx context.Context, call *pb.HostCall) (*pb.HostReply, error) {
		terms := plugin.Permissions.Terms(call)
		if made[terms.What]++; made[terms.What] > terms.Most {
			return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "The %s plugin passed its limit of %d %s.", plugin.Name, terms.Most, terms.What)
		}
		if !terms.Permitted {
			return &pb.HostReply{Error: pb.Setupf("Its manifest doesn't have the %q permission.", terms.Permission)}, nil
		}
		reply, err := answer(ctx, call)
		if err != nil {
			reply = &pb.HostReply{Error: pb.AsError(err)}
		}
		return reply, nil
	}
}

// A dialogue is an invocation that ends with one response, after any host calls.
type dialogue[Req, Resp any] struct {
	open  func(context.Context, *grpc.ClientConn) (grpc.BidiStreamingClient[Req, Resp], error)
	first *Req
	asked func(*Resp) *pb.HostCall
	reply func(*pb.HostReply) *Req
	// patience is the plugin's own time, apart from its waits for the host. Past it, the plugin is ended.
	patience time.Duration
}

func (d dialogue[Req, Resp]) hold(ctx context.Context, i *Instance, answer Answer) (*Resp, error) {
	p, err := i.ready(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	hung := time.AfterFunc(d.patience, func() {
		cancel(pb.Errorf(pb.ErrorKind_ERROR_KIND_CRASH, "The %s plugin gave no answer within %v.", i.spec.Plugin.Name, d.patience))
		i.Stop()
	})
	defer hung.Stop()
	stream, err := d.open(ctx, p.conn)
	if err != nil {
		return nil, i.explain(ctx, p, err)
	}
	replyTo := i.answerer(answer)
	for next, left := d.first, d.patience; ; hung.Reset(left) {
		began := time.Now()
		_ = stream.Send(next) // Recv has the cause of a failure.
		resp, err := stream.Recv()
		if err != nil {
			return nil, i.explain(ctx, p, err)
		}
		if d.asked(resp) == nil {
			i.succeeded()
			return resp, nil
		}
		hung.Stop()
		left -= time.Since(began)
		reply, err := replyTo(ctx, d.asked(resp))
		if err != nil {
			return nil, err
		}
		next = d.reply(reply)
	}
}
