package session

import (
	"strings"

	"github.com/skep-agent/skep/sdk/pb"
)

// fill returns the value of each field that has one, or says which is wrong.
func fill(fields []*pb.Field, given map[string]string) (map[string]string, error) {
	values := map[string]string{}
	for _, field := range fields {
		value, ok := given[field.GetName()]
		if !ok {
			value = field.GetInitial()
		}
		if field.GetKind() != pb.FieldKind_FIELD_KIND_UNSPECIFIED {
			value = strings.TrimSpace(value)
		}
		if value == "" && !field.GetRequired() {
			continue
		}
		if need := field.Lacks(value); need != "" {
			return nil, pb.BadRequestf("%q needs %s.", field.Label(), need)
		}
		values[field.GetName()] = value
	}
	return values, nil
}
