package transport_test

import (
	"context"
	"fmt"
	"log"

	"ghostfire/transport"
)

// leaver prints the first message and leaves.
type leaver struct{ conn *transport.Conn }

func (leaver) Datagram([]byte) {}

func (l leaver) Message(b []byte) {
	fmt.Printf("%s\n", b)
	l.conn.Close(1, "good game")
}

func Example() {
	ctx := context.Background()
	identity := transport.NewIdentity()
	listener, err := transport.Listen(transport.ListenConfig{Address: "127.0.0.1:0", Identity: identity, Version: 1})
	if err != nil {
		log.Fatal(err)
	}
	text := identity.Invite(listener.Addr().String()).Reveal()

	go func() { // the guest, who was given text
		invite, err := transport.ParseInvite(text)
		if err != nil {
			log.Fatal(err)
		}
		conn, err := transport.Dial(ctx, invite, transport.DialConfig{Version: 1, Hello: []byte("Ada")})
		if err != nil {
			log.Fatal(err)
		}
		_ = conn.Serve(leaver{conn})
	}()

	conn, hello, err := listener.Accept(ctx)
	if err != nil {
		log.Fatal(err)
	}
	conn.Send(fmt.Appendf(nil, "welcome, %s", hello))
	fmt.Println(conn.Serve(leaver{conn}))
	_ = listener.Close()
	// Output:
	// welcome, Ada
	// the other side closed the connection: "good game" (code 1)
}
