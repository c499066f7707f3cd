package main

import "timemachine/plugin/view"

type summaryCmd struct{}

func (*summaryCmd) Help() string {
	return `Each file, its lines added and removed, and the steps that did it. Your own
edits, and what has been taken back, are not counted.

Example:

  tm summary --json`
}

func (*summaryCmd) Run(in *invocation) error {
	s, err := in.app.Summary(in.ctx)
	if err != nil {
		return err
	}
	return in.report(s, func() {
		in.page()
		in.printHeading(s.Heading)
		if len(s.Files) == 0 {
			in.say(view.Plain, "No saved file is changed by this session.")
		} else {
			in.print(view.CountedFiles(s.Files, in.columns)...)
		}
		in.print(view.LeftOut("Also touched, and in no snapshot:", s.Unsaved, len(s.Unsaved))...)
		in.print(nil)
	})
}
