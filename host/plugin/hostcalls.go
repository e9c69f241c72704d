package plugin

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// An Answer carries out a host call that the plugin's manifest permits.
type Answer func(context.Context, *pb.HostCall) (*pb.HostReply, error)

// terms returns the permission that a host call needs, and how many such one invocation may make.
// Each limit is several times what honest work needs, and stops a plugin that would spend or ask without end.
func terms(call *pb.HostCall, p sdk.Permissions) (permission string, permitted bool, what string, most int) {
	switch call.GetKind().(type) {
	case *pb.HostCall_Model:
		return "model", p.Model, "questions to the model", 64
	case *pb.HostCall_Turn:
		return "turns", p.Turns, "turns", 100
	case *pb.HostCall_Models:
		return "turns", p.Turns, "lists of models", 100
	case *pb.HostCall_Settings:
		return "", true, "readings of its settings", 100
	case *pb.HostCall_Form:
		return "questions", p.Questions, "questions to the user", 50
	case *pb.HostCall_Notice:
		return "notices", p.Notices, "notices", 100
	default:
		return "notices", p.Notices, "changes of status", 10_000
	}
}

// answerer returns how to reply to the host calls of one invocation. Its error ends that.
func (i *Instance) answerer(answer Answer) func(context.Context, *pb.HostCall) (*pb.HostReply, error) {
	plugin, made := i.spec.Plugin, map[string]int{}
	return func(ctx context.Context, call *pb.HostCall) (*pb.HostReply, error) {
		permission, permitted, what, most := terms(call, plugin.Permissions)
		if made[what]++; made[what] > most {
			return nil, pb.Errorf(pb.ErrorKind_ERROR_KIND_UNSPECIFIED, "The %s plugin passed its limit of %d %s.", plugin.Name, most, what)
		}
		if !permitted {
			return &pb.HostReply{Error: pb.Setupf("Its manifest doesn't have the %q permission.", permission)}, nil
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
