package coverage

import (
	"slices"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file decides a cluster's status. A cluster is gone only on evidence, as a sleeping cluster has no machine either.

// The statuses of a cluster.
const (
	running       = "running"
	idle          = "idle"
	gone          = "gone"
	statusUnknown = "unknown"
)

// cluster is the evidence on one cluster in one region.
type cluster struct {
	resource.Place
	name string

	running      bool     // a running instance names it
	inUse        bool     // an instance, a group or anything that is in use names it
	wasEKS       bool     // EKS has put its name on a resource
	targetGroups []string // its own, and those of its load balancers

	// LookUp sets these.
	inEKS, notInEKS bool // both are false if EKS was not asked, or did not answer
	readFailed      bool
	status          string
	abandoned       bool // it is gone, and nothing that names it is in use
}

// noteClusters gathers the evidence in all of a region's rows, also those that a filter leaves out.
func (r *region) noteClusters(rows []*Row) {
	groupsOf := map[string][]string{} // by load balancer
	for _, row := range rows {
		for _, balancer := range row.item.Balancers {
			groupsOf[balancer] = append(groupsOf[balancer], row.Resource)
		}
	}
	for _, row := range rows {
		r.undecided = r.undecided || row.Type == resource.Instance && row.undecided
		for _, name := range slices.Concat(row.clusters, row.ownClusters) {
			if r.clusters[name] == nil {
				r.clusters[name] = &cluster{Place: row.place(), name: name}
			}
			c := r.clusters[name]
			c.running = c.running || row.isRunning()
			c.inUse = c.inUse || row.showsUseOf(name)
			c.wasEKS = c.wasEKS || row.Tags[resource.ByEKSKey] == name && row.Type != resource.Snapshot // a snapshot may be a copy from elsewhere
			switch row.Type {
			case resource.TargetGroup:
				c.targetGroups = append(c.targetGroups, row.Resource)
			case resource.LoadBalancer:
				c.targetGroups = append(c.targetGroups, groupsOf[row.Resource]...)
			}
		}
	}
}

func (r *Row) isRunning() bool { return r.Type == resource.Instance && !r.item.Stopped }

// showsUseOf reports whether a resource that names a cluster shows that the cluster is in use. A security group does
// not if it is only on detached interfaces, or on that cluster's own load balancers, which are judged by their targets.
func (r *Row) showsUseOf(cluster string) bool {
	if r.Type != resource.SecurityGroup {
		return r.inUse
	}
	return slices.ContainsFunc(r.users, func(user *Row) bool {
		if user.Type == resource.LoadBalancer {
			return !slices.Contains(user.clusters, cluster)
		}
		return user.inUse && user.item.Class != resource.BalancerInterface
	})
}

// mayHideUse reports whether something that is in use may be among what could not be read.
func (r *region) mayHideUse() bool {
	for k := range r.unread {
		if k != resource.Snapshot && k != resource.Fleet { // a snapshot is never in use, and a fleet only by its instances
			return true
		}
	}
	return r.undecided || r.problem != nil && r.problem.Code != resource.Ignored
}

// reportedClusters returns the clusters, in any region, whose name a row of the report has.
func (s *Survey) reportedClusters() (clusters []*cluster) {
	names := set{}
	for _, row := range s.Rows {
		names.add(row.clusters...)
	}
	for _, r := range s.regions {
		for name, c := range r.clusters {
			if names[name] {
				clusters = append(clusters, c)
			}
		}
	}
	return clusters
}

// decideStatuses looks across regions, because a cluster's backups and their restored disks are often in another region than the cluster.
func (s *Survey) decideStatuses(clusters []*cluster) {
	lives, mayLive := set{}, set{}
	partlyRead := set{} // any cluster of such an account may live in what was not read
	for at, r := range s.regions {
		lives.add(r.saved.Clusters...)
		partlyRead[at.Account] = partlyRead[at.Account] || r.mayHideUse()
	}
	for _, c := range clusters {
		lives[c.name] = lives[c.name] || c.inUse || c.inEKS || s.regions[c.Place].saved.LacksInstances
		mayLive[c.name] = mayLive[c.name] || c.readFailed || s.regions[c.Place].mayHideUse()
	}
	for _, c := range clusters {
		r := s.regions[c.Place]
		deletedFromEKS := c.wasEKS && c.notInEKS && !r.saved.LacksClusterList && !r.saved.LacksInstances
		switch {
		case deletedFromEKS && r.unread[resource.Instance] == nil:
			c.status = gone
		case deletedFromEKS, c.wasEKS && !c.inEKS && !c.notInEKS:
			c.status = statusUnknown
		case c.running:
			c.status = running
		case r.unread[resource.Instance] != nil, r.undecided:
			c.status = statusUnknown
		case lives[c.name]:
			c.status = idle
		case mayLive[c.name], partlyRead[c.Account]:
			c.status = statusUnknown
		default:
			c.status = gone
		}
		c.abandoned = c.status == gone && !c.inUse && !c.readFailed && !r.mayHideUse()
		if c.status == gone && c.inUse && !c.running {
			s.addFinding(c.Place, c.name, resource.ClusterGone, "EKS no longer has this cluster, but something that names it is in use, so it has no leftovers yet")
		}
	}
	for _, row := range s.Rows {
		for _, c := range s.clustersOf(row) {
			row.statusUnknown = row.statusUnknown || c.status == statusUnknown
			if c.status == gone && row.isRunning() {
				s.addFinding(c.Place, row.Resource, resource.ClusterGone, "it is running, but EKS no longer has its cluster "+c.name+"; terminate it, or correct its tags")
			}
		}
	}
}

func (s *Survey) clustersOf(row *Row) (clusters []*cluster) {
	for _, name := range row.clusters {
		clusters = append(clusters, s.regions[row.place()].clusters[name])
	}
	return clusters
}

// statusOf returns the status of a row's cluster, or "" if its cluster is not known.
func (s *Survey) statusOf(row *Row) string {
	if row.Cluster == "" {
		return ""
	}
	return s.clustersOf(row)[0].status
}
