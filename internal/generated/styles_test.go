package generated_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/generated"
)

// assertFollowed makes an order with each id in each wording, and then asks for it.
func assertFollowed(t *testing.T, tool, argument string, ids [][2]string, wordings []string) {
	t.Helper()
	var missed []string
	for _, pair := range ids {
		for _, wording := range wordings {
			run := func(id string) string {
				return fmt.Sprintf("%s {\"item\":\"tea\"} -> %s\nget_order {%q:%q} -> ok", tool, strings.ReplaceAll(wording, "X", id), argument, id)
			}
			if len(differences(session(run(pair[0])), session(run(pair[1])))) > 0 {
				missed = append(missed, strings.ReplaceAll(wording, "X", pair[0]))
			}
		}
	}
	assert.Empty(t, missed)
}

func TestAnIDOfAnyStyleIsFollowedInAnyWording(t *testing.T) {
	assertFollowed(t, "create_order", "order_id", [][2]string{
		{"550e8400-e29b-41d4-a716-446655440000", u1},
		{"01ARZ3NDEKTSV4RRFFQ69G5FAV", "01BX5ZZKBKACTAV9WEVGEMMVRY"},
		{"V1StGXR8_Z5jdHi6B-myT", "3kTMd-x9Qw_LpZ0aHbn7c"},
		{"507f1f77bcf86cd799439011", "65a1b2c3d4e5f60718293a4b"},
		{"cus_NffrFeUfNV2Hib", "cus_9s6XKzkNRiz8i3"},
		{"ckx7a1b2c0000qwer8tyu9iop", "cky9z8x7w0001asdf4ghj5klm"},
		{"1541815603606036480", "1541815999906036481"},
		{"PROJ-142", "PROJ-143"},
		{"42", "43"},
		{"brave-otter-17", "calm-heron-4"},
		{"INV-2027-0042", "INV-2027-0043"},
		{"urn:task:9f31", "urn:task:c07a"},
		{"T3JkZXI6MTIz", "T3JkZXI6MTI0"},
		{"a1b2c3", "ffe09d"},
		{"7", "8"},
		{"gid://shop/Order/5531", "gid://shop/Order/5532"},
		{"xkcdqp", "mwzrta"},
		{"20270102-153011-ab", "20270103-090455-f2"},
		{"usr.8Hq2", "usr.Zp0k"},
	}, []string{
		`{"id":"X"}`, `{"data":{"orderRef":"X"}}`, "Created order X.", "Order X has been placed", "Done! Reference: X", `Saved as "X"`, "New ticket #X opened", "(id=X)",
	})
}

func TestOtherStylesAreFollowedInOtherWordings(t *testing.T) {
	assertFollowed(t, "placeOrder", "id", [][2]string{
		{"2Nf8kQ0aZr5LmT1xYb7CdE9gHjK", "2NfA3pW6vUq8SnB4zXc0RtY5mLo"},
		{"ord-2027-000311", "ord-2027-000312"},
		{"A17", "A18"},
		{"0x9fe3", "0x1a2b"},
		{"114-8823910-5521077", "702-1190348-0042815"},
		{"orders/88", "orders/89"},
		{"100045", "100046"},
		{"b3JkZXI6OQ==", "b3JkZXI6MTA="},
		{"tea_ks82", "tea_p01x"},
		{"SO1042", "SO1043"},
		{"3", "4"},
		{"E621E1F8-C36C-495A-93FC-0C247A3E6E5F", "0A9B8C7D-1E2F-4A3B-8C4D-5E6F7A8B9C0D"},
	}, []string{
		`{"result":{"orderNumber":"X","status":"new"}}`, `{"order":"X"}`, "Thanks! X is on its way", "Success: order `X` confirmed", "X", "OK [X]", "**Order:** X", "Your tracking no. is X.", "<order id='X'/>",
	})
}

func TestARecordThatAWriteOnlyMentionsIsNotFollowed(t *testing.T) {
	for _, text := range []string{
		"create_user -> Created user 12, who reports to 7\n" + `delete_user {"id":7} -> ok`,
		"create_user -> For 7, created user 12\n" + `delete_user {"id":7} -> ok`,
		`create_user {"name":"bob"} -> Done; manager: alice` + "\n" + `delete_user {"id":"alice"} -> ok`,
		`create_user -> {"role":"admin"}` + "\n" + `delete_user {"id":"admin"} -> ok`,
		`update_user {"id":"u1"} -> Now under u2` + "\n" + `delete_user {"id":"u2"} -> ok`,
		"create_order -> Done, with 7 items\n" + `delete_order {"id":7} -> ok`,
	} {
		assert.Empty(t, generated.Mask(session(text))[1].Uses, text)
	}
}
