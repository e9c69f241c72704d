package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// markdown returns a page's main part if it marks one, and otherwise all of it, with its links made whole.
func markdown(source string, at *url.URL) (string, error) {
	doc, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	if href, ok := dom.GetAttribute(first(doc, "base"), "href"); ok {
		if u, err := at.Parse(href); err == nil {
			at = u
		}
	}
	prune(doc, 0)
	title := strings.Join(strings.Fields(dom.CollectText(first(doc, "title"))), " ")
	if main := first(doc, "main"); strings.TrimSpace(dom.CollectText(main)) != "" {
		doc = main
	}
	if first(doc, "h1").FirstChild != nil {
		title = ""
	}
	text, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	)).ConvertNode(doc, converter.WithDomain(at.String()))
	if title != "" && len(text) > 0 {
		return "# " + title + "\n\n" + string(text), err
	}
	return string(text), err
}

// first returns an empty node if there is no such element.
func first(root *html.Node, name string) *html.Node {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == name {
			return node
		}
	}
	return new(html.Node)
}

// Markdown repeats a list's or a quotation's margin on each line, and fills a table's gaps.
// Past these limits they become plain blocks, or a small page could make a vast text.
const maxNesting, maxCellsPerCell = 10, 20

// prune takes out what no reader sees, and pictures' data.
func prune(parent *html.Node, nesting int) {
	for _, node := range dom.AllChildElements(parent) {
		hidden, isHidden := dom.GetAttribute(node, "hidden")
		inner := nesting
		switch name := node.Data; {
		case isHidden && hidden != "until-found", name == "svg", name == "template", strings.HasPrefix(dom.GetAttributeOr(node, "src", ""), "data:"):
			parent.RemoveChild(node)
			continue
		case slices.Contains([]string{"blockquote", "ul", "ol", "table"}, name):
			if inner++; inner > maxNesting || name == "table" && sparse(node) {
				node.Data, node.DataAtom = "div", 0
			}
		}
		prune(node, inner)
	}
}

// sparse reports whether a table's grid is far larger than the cells that it has.
func sparse(table *html.Node) bool {
	span := func(cell *html.Node, name string) int {
		n, _ := strconv.Atoi(dom.GetAttributeOr(cell, name, ""))
		return min(max(n, 1), maxSize)
	}
	var cells, rows, width, widest, spanned int
	for node := range table.Descendants() {
		switch dom.NodeName(node) {
		case "tr":
			rows, width = rows+1, 0
		case "td", "th":
			cells, width = cells+1, width+span(node, "colspan")
			widest, spanned = max(widest, width), spanned+span(node, "colspan")*span(node, "rowspan")
		}
	}
	return max(rows*widest, spanned) > cells*maxCellsPerCell
}
