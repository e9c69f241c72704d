// Package waggle has two models take turns on one task, each with a role, until they agree.
package waggle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skep-agent/skep/sdk"
	"github.com/skep-agent/skep/sdk/pb"
)

// New returns the plugin.
func New() sdk.Plugin { return sdk.Plugin{Slash: map[string]sdk.Slash{"waggle": waggle}} }

func waggle(_ context.Context, host *sdk.Host, arguments string) (string, error) {
	var s settings
	if err := host.Settings(&s); err != nil {
		return "", err
	}
	o, err := s.parse(arguments)
	if err != nil {
		return "", err
	}
	if err := o.cast(host, s.Partner); err != nil {
		return "", err
	}
	verdict, err := o.converse(host)
	if err != nil {
		return "", err
	}
	return "", host.Notice(verdict)
}

// converse takes the turns, and returns how they ended.
func (o *order) converse(host *sdk.Host) (verdict string, err error) {
	speaker, other, otherAgreed := o.First, o.Second, false
	for n := 1; n <= o.Turns; n++ {
		if err := host.Status(fmt.Sprintf("%s, turn %d of at most %d", speaker.Name, n, o.Turns)); err != nil {
			return "", err
		}
		reply, err := host.Turn(&pb.Turn{
			Speaker: speaker.Name, Model: speaker.Model, ReadOnly: speaker.ReadOnly, Text: o.brief(n, speaker, other),
		})
		if err != nil {
			return "", err
		}
		// One who can change files may just have, and then the other has yet to see that.
		agreed := n > 1 && agrees(reply)
		if agreed && (speaker.ReadOnly || otherAgreed) {
			return fmt.Sprintf("%s and %s agreed after %d turns.", o.First.Name, o.Second.Name, n), nil
		}
		speaker, other, otherAgreed = other, speaker, agreed
	}
	return fmt.Sprintf("%s and %s had not agreed at the limit of %d turns.", o.First.Name, o.Second.Name, o.Turns), nil
}

const agreement = "AGREED"

// brief is whole in each turn, since compaction may have taken the earlier ones.
func (o *order) brief(n int, speaker, other side) string {
	text := fmt.Sprintf("You are the %s, and take turns with the %s on the task in the user's last /waggle command. This is turn %d of at most %d.\nYour role: %s\n",
		speaker.Name, other.Name, n, o.Turns, speaker.Role)
	if n == 1 {
		return text + "Speak only for yourself."
	}
	text += fmt.Sprintf("The last turn above was the %s's, not yours. Speak only for yourself.\n", other.Name)
	text += "If you have no objection left, tell the user the result, and end with a line that has only the word " + agreement + ". Otherwise leave that word out."
	if n == o.Turns {
		text += "\nNo turn follows, so tell the user what is settled and what is still in dispute."
	}
	return text
}

// agrees goes by the end of a reply alone, so that "not AGREED" or a quotation of the rule isn't agreement.
func agrees(reply string) bool {
	reply = strings.TrimRight(reply, " \t\r\n*_`.!")
	before, found := strings.CutSuffix(reply, agreement)
	line := before[strings.LastIndexByte(before, '\n')+1:]
	line = strings.TrimRight(line, " \t*_`#")
	return found && (line == "" || strings.HasSuffix(line, "."))
}

// maxOffered keeps the choice of a partner short enough to read.
const maxOffered = 30

// cast gives each side a model. None is picked for the user, since it would see the conversation and cost money.
func (o *order) cast(host *sdk.Host, partner string) error {
	models, err := host.Models()
	if err != nil {
		return err
	}
	if o.with != "" && !slices.Contains(models, o.with) {
		return fmt.Errorf("%q is not an enabled model. `skep models` lists those that are", o.with)
	}
	o.First.Model, o.Second.Model = cmp.Or(o.First.Model, models[0]), cmp.Or(o.with, o.Second.Model, partner, host.State["partner"])
	if o.Second.Model == "" {
		if o.Second.Model, err = o.askForPartner(host, models); err != nil {
			return err
		}
	}
	for _, s := range []*side{&o.First, &o.Second} {
		if !slices.Contains(models, s.Model) {
			if err := host.Notice(fmt.Sprintf("%s is not enabled, so %s is the %s.", s.Model, models[0], s.Name)); err != nil {
				return err
			}
			s.Model = models[0]
		}
	}
	return nil
}

func (o *order) askForPartner(host *sdk.Host, models []string) (string, error) {
	others := slices.DeleteFunc(slices.Clone(models), func(m string) bool { return m == o.First.Model })
	if len(others) > 0 {
		yes, values, err := host.Ask(
			fmt.Sprintf("%s is the %s. Which model is the %s? Settings > Waggle names one for every session.", o.First.Model, o.First.Name, o.Second.Name),
			&pb.Field{Name: "model", Title: "Second model", Options: append(others[:min(len(others), maxOffered)], o.First.Model), Initial: others[0], Required: true})
		if yes || err != nil {
			host.Remember("partner", values["model"])
			return values["model"], err
		}
	}
	text := o.First.Model + " takes both roles."
	if len(others) > 0 {
		text += " To name a second model, add --with PROVIDER/MODEL after the preset."
	}
	return o.First.Model, host.Notice(text)
}
