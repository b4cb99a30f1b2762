package model

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// conversation holds what the model reads of a request, in all four formats.
type conversation struct {
	Model    string           `json:"model"`
	Stream   bool             `json:"stream"`
	Tools    []jsontext.Value `json:"tools"`
	Messages []item           `json:"messages"`
	Input    items            `json:"input"`
	Contents []struct {
		Parts []struct {
			Response *struct {
				ID     string `json:"id"`
				Result struct {
					Output items `json:"output"`
					Error  items `json:"error"`
				} `json:"response"`
			} `json:"functionResponse"`
		} `json:"parts"`
	} `json:"contents"`
}

// item is a message, or a block of one.
type item struct {
	Type       string `json:"type"`
	Text       string `json:"text"`
	Content    items  `json:"content"`
	Output     items  `json:"output"`
	IsError    bool   `json:"is_error"`
	ToolUseID  string `json:"tool_use_id"`
	ToolCallID string `json:"tool_call_id"`
	CallID     string `json:"call_id"`
}

// items is a list of blocks, for which every format also accepts a string.
type items []item

func (l *items) UnmarshalJSON(data []byte) error {
	lenient := jsontext.AllowInvalidUTF8(true)
	switch jsontext.Value(data).Kind() {
	case '[':
		return json.Unmarshal(data, (*[]item)(l), lenient)
	case '"':
		*l = items{{}}
		return json.Unmarshal(data, &(*l)[0].Text, lenient)
	default:
		*l = items{{Text: string(data)}}
		return nil
	}
}

func (l items) text() string {
	var parts []string
	for _, block := range l {
		parts = append(parts, block.Text)
	}
	return strings.Join(parts, "\n")
}

func (c conversation) offersTools() bool {
	return len(c.Tools) > 0 || slices.ContainsFunc(c.Input, func(i item) bool { return i.Type == "additional_tools" })
}

// results returns each tool result by its call's id.
func (c conversation) results() map[string]Result {
	found := map[string]Result{}
	for _, message := range c.Messages {
		if message.ToolCallID != "" {
			found[message.ToolCallID] = Result{Text: message.Content.text()}
		}
		for _, block := range message.Content {
			if block.Type == "tool_result" {
				found[block.ToolUseID] = Result{block.Content.text(), block.IsError}
			}
		}
	}
	for _, entry := range c.Input {
		if strings.HasSuffix(entry.Type, "_output") {
			found[entry.CallID] = Result{Text: entry.Output.text()}
		}
	}
	for _, content := range c.Contents {
		for _, part := range content.Parts {
			if r := part.Response; r != nil {
				found[r.ID] = Result{r.Result.Output.text() + r.Result.Error.text(), r.Result.Error != nil}
			}
		}
	}
	return found
}
