package sandbox

import "context"

func native(ctx context.Context, bwrap, init string) (r Runner, fallback, err error) {
	best := Bubblewrap{Program: bwrap, Init: init}
	if err := best.Probe(ctx); err != nil {
		return nil, nil, err
	}
	return best, nil, nil
}
