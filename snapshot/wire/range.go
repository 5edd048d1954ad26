package wire

// Within reports whether a value to be written lies from least to most. If not, it spoils the message with an error of that name.
func (c *Coder) Within(name string, value, least, most int64) bool {
	within := c.reading || least <= value && value <= most
	if !within && c.unfit == nil {
		c.unfit = &UnfitError{Name: name, Value: value, Least: least, Limit: most}
	}
	return within
}

// Range codes a value from least to most, in as many bits as that takes. The name is for the error if it lies outside.
func Range[T integer](c *Coder, name string, v *T, least, most T) {
	if !c.Within(name, int64(*v), int64(least), int64(most)) {
		return
	}
	above := int64(*v) - int64(least)
	Enum(c, &above, int64(most)-int64(least)+1)
	if c.reading {
		*v = T(int64(least) + above)
	}
}
