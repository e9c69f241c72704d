package mcp

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skep-agent/skep/sdk/pb"
)

// A content is a part of a result or a prompt, or a resource's contents.
type content struct {
	Type, Text, MIMEType   string
	URI, Name, Description string
	// Data and Blob are in base64.
	Data, Blob string
	Resource   *content
}

// render returns the parts as text and images. It names those that are neither.
func render(parts []content) *pb.ToolResult {
	result := new(pb.ToolResult)
	var texts []string
	for _, part := range parts {
		if part.Resource != nil {
			texts = append(texts, fmt.Sprintf("[The resource %s:]", part.Resource.URI))
			part = *part.Resource
		}
		data, _ := base64.StdEncoding.DecodeString(cmp.Or(part.Data, part.Blob)) // What is cut short fails as an image.
		switch {
		case part.Text != "":
			texts = append(texts, part.Text)
		case part.Type == "resource_link":
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("[A link to the resource %s (%s).] %s", part.URI, part.Name, part.Description)))
		case part.Type == "image" || strings.HasPrefix(part.MIMEType, "image/"):
			result.Images = append(result.Images, &pb.Image{Data: data})
		case strings.HasPrefix(part.MIMEType, "text/") && utf8.Valid(data):
			texts = append(texts, string(data))
		case len(data) > 0 || part.Type != "text" && part.Type != "":
			texts = append(texts, fmt.Sprintf("[%d bytes of %s, which can't be shown.]", len(data), cmp.Or(part.MIMEType, part.Type, "data")))
		}
	}
	result.Text = strings.Join(texts, "\n")
	return result
}
