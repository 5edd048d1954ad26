package wire_test

import (
	"fmt"

	"ghostfire/snapshot/wire"
)

type Tank struct {
	Name      string
	Armour    int
	X         int32
	Reloading bool
}

// codeTank is both the encoder and the decoder of a Tank.
func codeTank(c *wire.Coder, t *Tank) {
	c.Text(&t.Name, 16)
	wire.Range(c, "armour", &t.Armour, 0, 100)
	wire.Near(c, &t.X, 500, 4) // tanks are usually near x = 500
	t.Reloading = c.Flag(t.Reloading)
}

func Example() {
	var c wire.Coder
	sent := Tank{Name: "Ada", Armour: 80, X: 497, Reloading: true}
	codeTank(c.Write(), &sent)
	message := c.Bytes()
	fmt.Println(c.Offset(), "bits")

	var received Tank
	codeTank(c.Read(message), &received)
	fmt.Println(received, c.End())

	codeTank(c.Read(message[:4]), &received)
	fmt.Println(c.End())
	// Output:
	// 42 bits
	// {Ada 80 497 true} <nil>
	// malformed message
}

func ExampleRange_outOfRange() {
	var c wire.Coder
	armour := 120
	wire.Range(c.Write(), "armour", &armour, 0, 100)
	fmt.Println(c.Err())
	// Output: armour is 120, outside its range of 0 to 100
}
