package upkeep

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"timemachine/gitexec"
	"timemachine/plugin/advice"
	"timemachine/plugin/journal"
	"timemachine/plugin/snapshot"
	"timemachine/plugin/store"
	"timemachine/plugin/text"
)

// Health is the state of recording in a working tree.
type Health struct {
	// Off is why recording does not work, with the fix, or nil if it does.
	Off                       error
	Snapshots, Pins, Sessions int
	// Bytes is what would be freed if tm's record were gone.
	Bytes      int64
	Last       *snapshot.Snapshot
	NotCovered []snapshot.LeftOut
	Warnings   []error
	Watching   snapshot.Watching
}

// Examine looks at the record without changing it. The caller's selfTest must try the hook in a scratch folder.
func Examine(ctx context.Context, m *snapshot.Manager, selfTest func(context.Context) error) (*Health, error) {
	catalog, err := m.Reader().Catalog(ctx)
	if err != nil {
		return nil, err
	}
	h := &Health{
		Off: whyOff(ctx, m, selfTest), Warnings: warnings(m), Watching: m.Taker().Watching(ctx),
		Snapshots: len(catalog.Listed()), Pins: len(catalog.Pinned()) + len(catalog.SavePoints()),
		Sessions: len(journal.Keys(m.Store)),
	}
	if h.Last, err = catalog.Find(ctx, "latest"); err != nil {
		return nil, err
	}
	for _, waste := range m.Taker().Waste() {
		h.Warnings = append(h.Warnings, advice.Errorf(waste.Next, "%s", waste.Text))
	}
	h.Warnings = append(h.Warnings, cruftAdvice(ctx, m)...)
	if h.Last != nil {
		h.NotCovered = h.Last.LeftOutList()
	}
	if h.Bytes, err = m.Reader().DiskUsage(ctx); err != nil {
		h.Warnings = append(h.Warnings, advice.Errorf("Find out more with: tm fsck",
			"the snapshots cannot be measured: %w", err))
	}
	return h, filepath.WalkDir(m.Store.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if stamp := store.StampOf(path); stamp.Mode.IsRegular() {
			h.Bytes += stamp.Size
		}
		return nil
	})
}

func whyOff(ctx context.Context, m *snapshot.Manager, selfTest func(context.Context) error) error {
	if err := m.Store.CheckRecordable(); err != nil {
		return err
	}
	if !m.Settings.Enabled {
		return advice.Errorf("Turn it on with: git config timemachine.enabled true", "timemachine.enabled is false")
	}
	const oldestMinor = 36
	if major, minor, err := m.Repo.Version(ctx); err == nil && major == 2 && minor < oldestMinor {
		return advice.Errorf("Install git 2.36 or later.", "git %d.%d is too old", major, minor)
	}
	for _, dir := range []string{m.Repo.StoreGitDir, filepath.Join(m.Repo.StoreGitDir, "objects"), m.Store.Dir} {
		if err := gitexec.CheckWritable(dir); err != nil && !snapshot.IsAbsent(err) {
			return advice.Errorf("Make it writable for your user.", "tm cannot write to %s: %w", text.Name(dir), err)
		}
	}
	if failure, failed := m.Store.LastFailure(); failed {
		return advice.Errorf(failure.Next, "the last snapshot, %s, failed: %s", text.Age(failure.Time), failure.Cause)
	}
	if err := selfTest(ctx); err != nil {
		return advice.Errorf("Check git's global settings and the temporary folder.",
			"a test in a scratch folder failed: %w", err)
	}
	return nil
}

func warnings(m *snapshot.Manager) []error {
	found := slices.Clone(m.Settings.Problems)
	remotes := slices.Concat(m.Git.Subsections("remote", "mirror"), m.Git.Subsections("remote", "push"))
	for _, remote := range slices.Compact(slices.Sorted(slices.Values(remotes))) {
		pushesAll := slices.ContainsFunc(m.Git["remote."+remote+".push"], func(spec string) bool {
			return spec == "refs/*:refs/*" || spec == "+refs/*:refs/*"
		})
		if !m.Repo.Outside() && (pushesAll || m.Git.IsTrue("remote."+remote+".mirror")) {
			found = append(found, advice.Errorf(
				"Push branches by name, or move the snapshots with: tm init --store outside",
				"remote %s is a mirror, so git push would publish the snapshots", text.Name(remote)))
		}
	}
	return found
}

// cruftAdvice warns of a git whose gc would unpack every pruned snapshot into loose files, and then complain of
// them.
func cruftAdvice(ctx context.Context, m *snapshot.Manager) []error {
	const firstWithThem, firstByDefault = 37, 41
	_, set := m.Git.Get("gc.cruftpacks")
	major, minor, err := m.Repo.Version(ctx)
	if err != nil || set || m.Repo.Outside() || major > 2 || minor < firstWithThem || minor >= firstByDefault {
		return nil
	}
	return []error{advice.Errorf("Have it keep them in one pack: git config gc.cruftPacks true",
		"git %d.%d's gc turns pruned snapshots into loose files, and may then warn of too many", major, minor)}
}
