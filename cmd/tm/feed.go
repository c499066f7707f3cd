package main

import (
	"path/filepath"

	"timemachine/plugin/store"
	"timemachine/plugin/view"
)

// feedCmd serves the mod. It starts no git process.
type feedCmd struct {
	Columns int    `default:"80" help:"The width to fit."`
	Rows    int    `default:"20" help:"How many of the last rows to give."`
	After   string `help:"The cursor of the last feed; only newer toasts are given."`
}

func (c *feedCmd) Run(a *app) error {
	s, err := store.Open(a.Dir)
	if err == nil {
		err = s.CheckRecordable()
	}
	var feed *view.Feed
	if err == nil {
		a.setColumns(c.Columns)
		feed, err = view.NewFeed(s, a.Session, a.columns, max(0, c.Rows), c.After)
	}
	if err != nil {
		feed = view.OffFeed(err, filepath.Join(a.Dir, ".git"))
	}
	return a.printJSON(feed)
}
