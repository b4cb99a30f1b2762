package model_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"toerail/internal/model"
)

func post(m *model.Model, path, body string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer key")
	reply := httptest.NewRecorder()
	m.ServeHTTP(reply, request)
	return reply
}

func TestEachFormatPlaysTheScript(t *testing.T) {
	for path, result := range map[string]string{
		"/v1/messages":         `"messages":[{"content":[{"type":"tool_result","tool_use_id":%q,"content":[{"type":"text","text":"out"}]}]}]`,
		"/v1/responses":        `"input":[{"type":"function_call_output","call_id":%q,"output":"out"}]`,
		"/v1/chat/completions": `"messages":[{"content":null},{"role":"tool","tool_call_id":%q,"content":"out"}]`,

		"/v1beta/models/m:streamGenerateContent": `"contents":[{"parts":[{"functionResponse":{"id":%q,"response":{"output":"out"}}}]}]`,
	} {
		for _, stream := range []bool{false, true} {
			m := model.New(model.Call{Name: "shell", Args: model.Args{"command": "ls"}})
			head := fmt.Sprintf(`{"stream":%t,"tools":[{}]`, stream)
			if got := post(m, path, `{}`).Body.String(); !strings.Contains(got, model.Answer) {
				t.Errorf("%s: a request without tools got %s", path, got)
			}
			post(m, "/v1/messages/count_tokens", head+"}")
			id := regexp.MustCompile(`call_\w+n0e`).FindString(post(m, path, head+"}").Body.String())
			last := post(m, path, head+","+fmt.Sprintf(result, id)+"}").Body.String()
			if got := m.Results(); !slices.Equal(got, []model.Result{{Text: "out"}}) || !strings.Contains(last, model.Answer) {
				t.Errorf("%s: results %v, last reply %s", path, got, last)
			}
			if key := m.Requests()[0].Key(); key != "key" {
				t.Errorf("%s: key %q", path, key)
			}
		}
	}
}

func TestBadRequests(t *testing.T) {
	if code := post(model.New(), "/v1/other", "{}").Code; code != http.StatusNotFound {
		t.Errorf("unknown path: %d", code)
	}
	if code := post(model.New(), "/v1/messages", "{").Code; code != http.StatusBadRequest {
		t.Errorf("broken body: %d", code)
	}
}
