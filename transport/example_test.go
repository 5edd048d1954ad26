package transport_test

import (
	"context"
	"fmt"
	"log"

	"ghostfire/transport"
)

// printOnce is a Handler that prints the first message and closes the connection.
type printOnce struct{ conn *transport.Conn }

func (printOnce) Datagram([]byte) {}

func (p printOnce) Message(b []byte) {
	fmt.Printf("%s\n", b)
	p.conn.Close(1, "good game")
}

func Example() {
	ctx := context.Background()
	listener, err := transport.Listen(transport.ListenConfig{Version: 1})
	if err != nil {
		log.Fatal(err)
	}
	text := listener.Invite().Reveal()

	go func() { // the client, which has been given the invite as text
		invite, err := transport.ParseInvite(text)
		if err != nil {
			log.Fatal(err)
		}
		conn, err := transport.Dial(ctx, invite, transport.DialConfig{Version: 1, Hello: []byte("Ada")})
		if err != nil {
			log.Fatal(err)
		}
		_ = conn.Serve(printOnce{conn})
	}()

	conn, hello, err := listener.Accept(ctx)
	if err != nil {
		log.Fatal(err)
	}
	conn.Send(fmt.Appendf(nil, "welcome, %s", hello))
	fmt.Println(conn.Serve(printOnce{conn}))
	_ = listener.Close()
	// Output:
	// welcome, Ada
	// the other side closed the connection: "good game" (code 1)
}
