package cloud

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

func TestAccountsKeepLittleOfWhatTheyHaveSeenButKeepThePaceOfARegionInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := NewAccounts(aws.Config{}, "member")
		for n := range 1000 {
			account := fmt.Sprintf("%012d", n)
			a.role(account, "us-east-1")
			pace := a.paceOf(account, "us-east-1")
			pace.AllowN(time.Now(), writeBurst)
			a.paceOf(account, "eu-west-1")
			if a.paceOf(account, "us-east-1") != pace {
				t.Fatal("a region that has used its burst gets a new one")
			}
			time.Sleep(time.Second)
		}
		if len(a.roles) > maxCached || len(a.paces) > 20 {
			t.Errorf("%d roles and %d paces are kept", len(a.roles), len(a.paces))
		}
	})
}
