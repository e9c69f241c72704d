package session

import (
	"cmp"
	"math"
	"slices"
	"strconv"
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
		if need := lacks(field, value); need != "" {
			return nil, pb.BadRequestf("%q needs %s.", cmp.Or(field.GetTitle(), field.GetName()), need)
		}
		values[field.GetName()] = value
	}
	return values, nil
}

// lacks returns what the field needs and the value isn't, or "".
func lacks(field *pb.Field, value string) string {
	number, notNumber := strconv.ParseFloat(value, 64)
	_, notInteger := strconv.ParseInt(value, 10, 64)
	switch kind := field.GetKind(); {
	case value == "":
		return "a value"
	case field.GetOptions() != nil && !slices.Contains(field.GetOptions(), value):
		return "one of: " + strings.Join(field.GetOptions(), ", ")
	case kind == pb.FieldKind_FIELD_KIND_NUMBER && (notNumber != nil || math.IsNaN(number) || math.IsInf(number, 0)):
		return "a number"
	case kind == pb.FieldKind_FIELD_KIND_INTEGER && notInteger != nil:
		return "a whole number"
	case kind == pb.FieldKind_FIELD_KIND_BOOLEAN && value != "true" && value != "false":
		return "true or false"
	}
	return ""
}
