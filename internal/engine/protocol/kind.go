package protocol

// Kind says what a part of a message is about. A schema has the names.
type Kind uint8

// The kinds. Those before KindSnapshot travel in datagrams.
const (
	KindMotion Kind = iota // with the datagram's header and checksum
	KindAvatar
	KindHealth
	firstEventKind
)

// After a kind for each type of event.
const (
	KindClock Kind = firstEventKind + MaxEventTypes + iota
	KindInput      // with the acks
	KindSnapshot
	KindSpawn
	KindDespawn
	FirstGroupKind
)

// After a kind for each group of fields.
const (
	KindGlobal Kind = FirstGroupKind + MaxGroups + iota
	KindChecksum
	KindRequest
	KindCount
)

var fixedKindNames = [KindCount]string{
	KindMotion: "motion", KindHealth: "health", KindClock: "clock", KindInput: "input",
	KindSnapshot: "snapshot", KindSpawn: "spawn", KindDespawn: "despawn", KindChecksum: "checksum", KindRequest: "request",
}

func eventKind(eventType int) Kind { return firstEventKind + Kind(eventType) }

// Channel returns what the kind travels on.
func (k Kind) Channel() Channel {
	if k < KindSnapshot {
		return Datagram
	}
	return Stream
}

// Kinds lists those that the game's messages can have.
func (s *Schema) Kinds() (kinds []Kind) {
	for kind := range KindCount {
		if s.kindNames[kind] != "" {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// KindName returns the game's word for a kind.
func (s *Schema) KindName(kind Kind) string { return s.kindNames[kind] }

// KindNames is KindName for several.
func (s *Schema) KindNames(kinds []Kind) []string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = s.kindNames[kind]
	}
	return names
}

// Channel says how a message travels.
type Channel uint8

// The carriers.
const (
	Datagram Channel = iota // unreliable
	Stream                  // reliable
)

func (c Channel) String() string { return [...]string{"datagram", "stream"}[c] }
