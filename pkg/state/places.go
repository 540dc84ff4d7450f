package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/clustertag/clustertag/pkg/resource"
)

// This file decides which state files belong together.

// part is what the files that name the same account and region hold. Either name may be empty.
type part struct {
	state          State
	ids            positions // of the state's entries
	at             resource.Place
	firstResources string // the first of its files that has more than prices
}

func (p *part) merge(other *part) error {
	for _, entry := range other.state.entries() {
		if err := p.ids.add(entry); err != nil {
			return err
		}
	}
	p.state.add(&other.state)
	p.firstResources = cmp.Or(p.firstResources, other.firstResources)
	return nil
}

type parts []*part

// add takes in one object of a file.
func (all *parts) add(object *part, file string) error {
	if len(*all) >= maxPlaces {
		return fmt.Errorf("the files name more than the limit of %d accounts and regions", maxPlaces)
	}
	object.at = object.state.home()
	if object.state.hasMoreThanPrices() {
		object.firstResources = file
	}
	if i := slices.IndexFunc(*all, func(p *part) bool { return p.at == object.at }); i >= 0 {
		return (*all)[i].merge(object)
	}
	*all = append(*all, object)
	return nil
}

func (s *State) hasMoreThanPrices() bool {
	withoutID := len(s.LaunchTemplateVersions) + len(s.Nodegroups) + len(s.AccountTags) + len(s.UnreadActions)
	return s.AccountLevel != nil || s.ClusterNames != nil || withoutID > 0 || len(s.entries()) > 0
}

// byPlace returns one part for each account and region.
func (all parts) byPlace() (parts, error) {
	if all.areOfSeveralPlaces() {
		return all.apart()
	}
	for _, p := range all[1:] {
		if err := all[0].merge(p); err != nil {
			return nil, fmt.Errorf("%s: %w", p.firstResources, err)
		}
	}
	return all[:1], nil
}

// areOfSeveralPlaces reports whether the parts name more than one account, or more than one region.
func (all parts) areOfSeveralPlaces() bool {
	var account, region string
	for _, p := range all {
		account, region = cmp.Or(account, p.at.Account), cmp.Or(region, p.at.Region)
		if cmp.Or(p.at.Account, account) != account || cmp.Or(p.at.Region, region) != region {
			return true
		}
	}
	return false
}

// apart is byPlace for several places. Each gets all rows of the Price List.
func (all parts) apart() (places parts, err error) {
	var priceList []string
	var spotPrices []types.SpotPrice
	for _, p := range all {
		priceList = append(priceList, p.state.PriceList...)
		var regions parts
		if p.at.Region == "" {
			regions = all.regionsOf(p.at.Account)
		}
		switch {
		case p.at.Account == "" && p.firstResources == "":
			// A zone's name stands for another zone in each account, so no account gets another's Spot prices.
			spotPrices = append(spotPrices, p.state.SpotPriceHistory...)
		case p.at.Account == "":
			return nil, fmt.Errorf(`%s names no account, and the other files are of several accounts or regions; add "Account" and "Region" to it, or give it with the files of its own account only`, p.firstResources)
		case len(regions) == 0:
			places = append(places, p)
		case len(regions) > 1:
			return nil, fmt.Errorf(`a file of the account %s names no region, and its other files are of several; add "Region" to %s`, p.at.Account, cmp.Or(p.firstResources, "it"))
		default:
			if err := regions[0].merge(p); err != nil {
				return nil, fmt.Errorf("%s: %w", p.firstResources, err)
			}
		}
	}
	priceList = slices.Compact(slices.Sorted(slices.Values(priceList)))
	for _, p := range places {
		p.state.PriceList = priceList
		p.state.SpotPriceHistory = append(p.state.SpotPriceHistory, spotPrices...)
	}
	return places, nil
}

// regionsOf returns the parts that name the account and a region.
func (all parts) regionsOf(account string) parts {
	return slices.DeleteFunc(slices.Clone(all), func(p *part) bool { return p.at.Account != account || p.at.Region == "" })
}
