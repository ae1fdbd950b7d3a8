package turns

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
)

// Load reads the file at path. One that does not exist has no trials.
func Load(path string) (*File, error) {
	in, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return parse(path, "")
	} else if err != nil {
		return nil, doc.FileError(path, err)
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return nil, doc.FileError(path, err)
	}
	if err := checkSize(int(info.Size())); err != nil {
		return nil, diag.Pos{File: path}.Errorf("%v", err).Hintf("run fewer trials, or split the matrix among several files")
	}
	data, err := io.ReadAll(io.LimitReader(doc.Text(in), maxSize))
	if err != nil {
		return nil, doc.FileError(path, err)
	}
	f, err := parse(path, string(data))
	if err == nil {
		f.onDisk = info
	}
	return f, err
}

// A reader is a file as far as it has been read.
type reader struct {
	*File
	pos   diag.Pos
	begun bool
	trial *Trial
	offer *llm.Offer
	// listing says that the offer may still get tools.
	listing bool
}

func parse(path, text string) (*File, error) {
	r := reader{File: &File{Path: path, trials: map[Key]*Trial{}, changes: map[Key]*Trial{}}, pos: diag.Pos{File: path}}
	for line := range strings.Lines(text) {
		r.pos.Line++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || strings.HasPrefix(line, "//") {
			continue
		}
		if problem := r.read(line); problem != nil {
			problem.Hint = cmp.Or(problem.Hint, "restore the file, or remove it and record it again with mcpbench run --update")
			return nil, problem
		}
	}
	sums := offerSums{}
	for _, t := range r.trials {
		t.Edited = checksum(t, sums) != t.checksum
	}
	return r.File, nil
}

func (r *reader) read(text string) *diag.Diagnostic {
	if strings.HasPrefix(text, "<<<<<<<") {
		return r.pos.Errorf("a merge has left a conflict").
			Hintf("take one side whole, as with git checkout --ours, here and in the fixtures; mcpbench run --update then asks for what is stale")
	}
	if text[0] != '{' || !gjson.Valid(text) {
		return r.pos.Errorf("the line is not a JSON object")
	}
	line := members(text)
	if !r.begun {
		r.begun = true
		return r.checkHeader(line)
	}
	switch {
	case line["model"].Exists():
		r.listing, r.offer = true, &llm.Offer{
			API: host.API(line["api"].Str), Model: line["model"].Str, MaxTokens: int(line["max_tokens"].Int()),
			Settings: Compact(line["settings"].Raw), System: line["system"].Str, Instructions: line["instructions"].Str,
		}
		return nil
	case line["tool"].Exists() && !r.listing:
		return r.pos.Errorf("a tool must follow its model")
	case line["tool"].Exists():
		r.offer.Tools = append(r.offer.Tools, llm.Tool{Name: line["tool"].Str, Description: line["description"].Str, Schema: Compact(line["schema"].Raw)})
		return nil
	}
	r.listing = false
	if line["trial"].Exists() {
		return r.beginTrial(line)
	}
	for _, role := range []llm.Role{llm.User, llm.Assistant, llm.Result} {
		if line[string(role)].Type == gjson.String {
			return r.addTurn(role, line)
		}
	}
	return r.pos.Errorf("the line is none of model, tool, trial, user, assistant and result")
}

func members(object string) map[string]gjson.Result { return gjson.Parse(object).Map() }

func (r *reader) checkHeader(line map[string]gjson.Result) *diag.Diagnostic {
	switch version := line["version"].Int(); {
	case line["format"].Str != formatName || version < 1:
		return r.pos.Errorf("this is not a file of turns, whose first line has the format %q and a version", formatName).Hintf("move it out of the way")
	case version > formatVersion:
		return r.pos.Errorf("the turns have version %d, and this mcpbench reads up to %d", version, formatVersion).Hintf("upgrade mcpbench")
	}
	return nil
}

func (r *reader) beginTrial(line map[string]gjson.Result) *diag.Diagnostic {
	key := Key{line["cell"].Str, int(line["trial"].Int())}
	if earlier := r.trials[key]; earlier != nil {
		return r.pos.Errorf("trial %d is also on line %d", key.Number, earlier.Line).Hintf("remove one of the two")
	}
	r.trial = &Trial{Key: key, Line: r.pos.Line, checksum: line["checksum"].Str}
	r.trials[key] = r.trial
	return nil
}

func (r *reader) addTurn(role llm.Role, line map[string]gjson.Result) *diag.Diagnostic {
	if r.trial == nil || role == llm.Assistant && r.offer == nil {
		return r.pos.Errorf("a turn must follow its model and its trial")
	}
	turn := Turn{Line: r.pos.Line, Message: llm.Message{Role: role, Text: line[string(role)].Str, Failed: line["error"].Bool()}}
	for _, image := range line["images"].Array() {
		turn.Images = append(turn.Images, llm.Image{Type: image.Get("type").Str, Digest: image.Get("digest").Str})
	}
	if role == llm.Assistant {
		turn.Offer, turn.Stop, turn.Took = r.offer, llm.Stop(line["stop"].Str), time.Duration(max(line["ms"].Int(), 0))*time.Millisecond
		turn.InputTokens, turn.OutputTokens = int(line["tokens"].Get("0").Int()), int(line["tokens"].Get("1").Int())
		for _, call := range line["calls"].Array() {
			turn.Calls = append(turn.Calls, llm.Call{ID: call.Get("id").Str, Tool: call.Get("call").Str, Arguments: Compact(call.Get("args").String())})
		}
	}
	r.trial.Turns = append(r.trial.Turns, turn)
	return nil
}
