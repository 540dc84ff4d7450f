package plan

import (
	"maps"
	"slices"
)

func (p *planner) fleet(id string) {
	f, ok := p.inv.Fleets[id]
	if !ok || f.Unread.Has(NotFound) {
		return
	}
	d := Decision{Resource: id, Type: TypeFleet}
	s := ownSubject(f.Tags, "")
	named := f.Tags.Clusters()
	switch {
	case f.Unread != nil:
		d.leave(f.Unread.Code, "%s", f.Unread)
		p.emit(d, nil)
		return
	case f.Deleted:
		d.leave("", "it is deleted")
	default:
		p.judgeParent(&d, s)
		if d.Cluster == "" && len(d.Problems) == 0 && f.Members != nil {
			named = p.clusterOfInstances(&d, f.Members)
		}
	}
	// A fleet never gets a cluster key: OpenShift's destroy may not finish on an
	// owned one.
	d.Ownership = f.Tags.Ownership(d.Cluster)
	switch {
	case !p.cfg.TagFleets:
		switchedOff(&d, "tagFleets")
	case d.Cluster != "":
		s.cluster = d.Cluster
		l := p.labeler(s)
		l.defaultName = ""
		sheet := newSheet(&d, f.Tags)
		// Keys under "inherit" are the only ones that a fleet passes down. Writing
		// none of them keeps the fleet's labels from reaching its instances.
		sheet.wantAll(slices.DeleteFunc(l.resolve(f.Tags), func(t Tag) bool { return p.cfg.Inherit.Match(t.Key) }))
		sheet.finish()
	}
	p.emit(d, named)
}

// clusterOfInstances gives a fleet the cluster of its instances, if they agree.
// It returns the clusters that they are in.
func (p *planner) clusterOfInstances(d *Decision, w *Witnesses) []string {
	if w.Unread != nil {
		d.leave(w.Unread.Code, "its instances could not be read: %s", w.Unread)
		return nil
	}
	clusters := map[string]bool{}
	var outsiders, waiting bool
	for i := range pointers(w.Instances) {
		switch m := p.judge(i); {
		case i.Dying():
		case m.Cluster != "":
			clusters[m.Cluster] = true
		default:
			outsiders = true
			waiting = waiting || len(m.Problems) > 0 && m.Problems[0].Code == Failed
		}
	}
	named := slices.Sorted(maps.Keys(clusters))
	switch {
	case len(named) > 1:
		d.leave(ConflictingClusters, "its instances are in %s", both(named))
	case waiting:
		d.leave(Failed, "it waits for a parent of one of its instances, which could not be read")
	case len(named) == 1 && outsiders:
		d.leave("", "not all of its instances are members of %s", named[0])
	case len(named) == 1:
		d.Cluster, d.Reason = named[0], "all of its instances are members"
	}
	return named
}
