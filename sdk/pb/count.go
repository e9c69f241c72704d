package pb

import "fmt"

// Count returns a number with its noun, such as "1 file" or "2 files".
func Count[N int | uint32](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
