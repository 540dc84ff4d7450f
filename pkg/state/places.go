package state

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/clustertag/clustertag/pkg/cloud"
)

// This file decides which state files belong together.

// part is what the files that name the same account and region hold. Either name may be empty.
type part struct {
	*Account
	account, region string
	firstResources  string // the first of its files that has more than prices
}

type parts []*part

// add takes in one object of a file.
func (all *parts) add(object *Account, file string) error {
	account, region := object.Home()
	i := slices.IndexFunc(*all, func(p *part) bool { return p.account == account && p.region == region })
	if i < 0 {
		i = len(*all)
		*all = append(*all, &part{Account: newAccount(), account: account, region: region})
	}
	p := (*all)[i]
	if p.firstResources == "" && object.hasResources() {
		p.firstResources = file
	}
	return p.merge(object)
}

func (a *Account) hasResources() bool {
	if len(a.instances.list) > 0 || slices.ContainsFunc(a.all(), section.hasEntries) {
		return true
	}
	rest := a.state.Export
	rest.PriceList, rest.SpotPriceHistory, rest.Reservations = nil, nil, nil
	return !reflect.DeepEqual(rest, cloud.Export{})
}

// merge moves all that another account has into this one.
func (a *Account) merge(other *Account) error {
	a.addUnindexed(other.state)
	for _, first := range other.firstInstances {
		a.firstInstances = append(a.firstInstances, len(a.instances.list)+first)
	}
	for _, i := range other.instances.list {
		if err := a.addInstance(i); err != nil {
			return err
		}
	}
	theirs := other.all()
	for n, section := range a.all() {
		if err := section.merge(theirs[n]); err != nil {
			return err
		}
	}
	return nil
}

// together returns all parts as one account.
func (all parts) together() (*Account, error) {
	if len(all) == 0 {
		return newAccount(), nil
	}
	for _, p := range all[1:] {
		if err := all[0].merge(p.Account); err != nil {
			return nil, fmt.Errorf("%s: %w", p.firstResources, err)
		}
	}
	return all[0].Account, nil
}

// areOfSeveralPlaces reports whether the parts name more than one account, or more than one region.
func (all parts) areOfSeveralPlaces() bool {
	var account, region string
	for _, p := range all {
		account, region = cmp.Or(account, p.account), cmp.Or(region, p.region)
		if cmp.Or(p.account, account) != account || cmp.Or(p.region, region) != region {
			return true
		}
	}
	return false
}

// apart returns an account for each account and region. Each has all rows of the Price List.
func (all parts) apart() (accounts []*Account, err error) {
	var prices cloud.Export
	for _, p := range all {
		prices.PriceList = append(prices.PriceList, p.state.PriceList...)
		var regions parts
		if p.region == "" {
			regions = all.regionsOf(p.account)
		}
		switch {
		case p.account == "" && p.firstResources == "":
			// A zone's name stands for another zone in each account, so no account gets another's Spot prices.
			prices.SpotPriceHistory = append(prices.SpotPriceHistory, p.state.SpotPriceHistory...)
		case p.account == "":
			return nil, fmt.Errorf(`%s names no account, and the other files are of several accounts or regions; add "Account" and "Region" to it, or give it with the files of its own account only`, p.firstResources)
		case len(regions) == 0:
			accounts = append(accounts, p.Account)
		case len(regions) > 1:
			return nil, fmt.Errorf(`a file of the account %s names no region, and its other files are of several; add "Region" to %s`, p.account, cmp.Or(p.firstResources, "it"))
		default:
			if err := regions[0].merge(p.Account); err != nil {
				return nil, fmt.Errorf("%s: %w", p.firstResources, err)
			}
		}
	}
	slices.Sort(prices.PriceList)
	prices.PriceList = slices.Compact(prices.PriceList)
	for _, a := range accounts {
		a.state.PriceList = prices.PriceList
		a.state.SpotPriceHistory = append(a.state.SpotPriceHistory, prices.SpotPriceHistory...)
	}
	return accounts, nil
}

// regionsOf returns the parts that name the account and a region.
func (all parts) regionsOf(account string) parts {
	return slices.DeleteFunc(slices.Clone(all), func(p *part) bool { return p.account != account || p.region == "" })
}
