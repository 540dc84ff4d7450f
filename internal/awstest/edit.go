package awstest

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// This file changes an account as time would. Nothing may use the account meanwhile.

// Edit changes the account with a Builder that starts from it.
func (a *Account) Edit(change func(*Builder)) {
	b := Builder{a.State()}
	change(&b)
	a.Account = b.Build().Account
}

// Instance returns the instance with an id, or nil.
func (b *Builder) Instance(id string) *types.Instance {
	for _, r := range b.Reservations {
		if i := slices.IndexFunc(r.Instances, func(i types.Instance) bool { return *i.InstanceId == id }); i >= 0 {
			return &r.Instances[i]
		}
	}
	return nil
}

// Detach takes a volume off its instance.
func (b *Builder) Detach(volume string) {
	for _, r := range b.Reservations {
		for n := range r.Instances {
			i := &r.Instances[n]
			i.BlockDeviceMappings = slices.DeleteFunc(slices.Clone(i.BlockDeviceMappings), func(m types.InstanceBlockDeviceMapping) bool { return *m.Ebs.VolumeId == volume })
		}
	}
}

// Attach moves a volume to a device of an instance.
func (b *Builder) Attach(volume, instance, device string, deleteOnTermination bool) {
	b.Detach(volume)
	i := b.Instance(instance)
	i.BlockDeviceMappings = append(i.BlockDeviceMappings, types.InstanceBlockDeviceMapping{
		DeviceName: &device, Ebs: &types.EbsInstanceBlockDevice{VolumeId: &volume, DeleteOnTermination: &deleteOnTermination},
	})
}

// DeleteVolume detaches and deletes a volume.
func (b *Builder) DeleteVolume(id string) {
	b.Detach(id)
	b.Volumes = slices.DeleteFunc(b.Volumes, func(v types.Volume) bool { return *v.VolumeId == id })
}

// Terminate removes an instance, with the volumes that are deleted on termination.
func (b *Builder) Terminate(id string) {
	for _, m := range b.Instance(id).BlockDeviceMappings {
		if *m.Ebs.DeleteOnTermination {
			b.DeleteVolume(*m.Ebs.VolumeId)
		}
	}
	b.Reservations = slices.DeleteFunc(b.Reservations, func(r types.Reservation) bool { return *r.Instances[0].InstanceId == id })
}
