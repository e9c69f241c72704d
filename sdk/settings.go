package sdk

import "maps"

// Settings are a plugin's own, as a JSON object.
type Settings map[string]any

// With returns the settings with others laid over them, key by key at every depth. Neither is changed.
func (s Settings) With(over map[string]any) Settings {
	both := Settings{}
	maps.Copy(both, s)
	for key, value := range over {
		if object, ok := value.(map[string]any); ok {
			under, _ := s[key].(map[string]any)
			value = map[string]any(Settings(under).With(object))
		}
		both[key] = value
	}
	return both
}
