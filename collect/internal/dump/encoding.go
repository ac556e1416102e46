package dump

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"kubesnap/collect/internal/pipeline"
)

const byteOrderMark = "\ufeff"

// plainText returns the stream as UTF-8 with line feeds and no colours, as far
// as its first bytes show the need.
func plainText(stream io.Reader) io.Reader {
	head, rest := peek(stream)
	if wide := wideEncoding(head); wide != nil {
		head, rest = peek(wide.NewDecoder().Reader(rest))
	}
	const escape = 0x1b
	returns := bytes.Count(head, []byte("\r")) > 1 && !bytes.Contains(head, []byte("\n"))
	if returns || bytes.IndexByte(head, escape) >= 0 {
		return transform.NewReader(rest, &terminalFilter{returnsEndLines: returns})
	}
	return rest
}

// peek returns the first bytes of a stream, and the whole stream.
func peek(stream io.Reader) ([]byte, io.Reader) {
	buffered := bufio.NewReaderSize(stream, probeBytes)
	head, err := buffered.Peek(probeBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return head, io.MultiReader(bytes.NewReader(head), failing{err})
	}
	return head, buffered
}

// failing repeats an error that a look ahead has used up.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// wideEncoding recognises UTF-16 and UTF-32 by their mark, or else by the zeros
// around the first characters, which in a dump are ASCII.
func wideEncoding(head []byte) encoding.Encoding {
	if len(head) < 4 {
		head = append(bytes.Clone(head), "????"...)
	}
	zeros := [4]bool{head[0] == 0, head[1] == 0, head[2] == 0, head[3] == 0}
	switch mark := string(head[:4]); {
	case mark == "\xff\xfe\x00\x00", zeros == [4]bool{false, true, true, true}:
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case mark == "\x00\x00\xfe\xff", zeros == [4]bool{true, true, true, false}:
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case mark[:2] == "\xff\xfe", zeros == [4]bool{false, true, false, true}:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case mark[:2] == "\xfe\xff", zeros == [4]bool{true, false, true, false}:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// terminalFilter drops escape sequences, which neither JSON nor YAML can hold.
type terminalFilter struct {
	transform.NopResetter
	returnsEndLines bool
	// introducer is the escape character just after one, then the byte that
	// says which kind of sequence it began, and 0 outside a sequence.
	introducer byte
}

func (t *terminalFilter) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	const escape, bell = 0x1b, 0x07
	for ; read < len(src); read++ {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		c := src[read]
		if c == '\r' && t.returnsEndLines {
			c = '\n'
		}
		switch {
		case c == escape, t.introducer == escape && (c == '[' || c == ']' || c == '('):
			t.introducer = c
		case t.introducer == 0, c == '\n':
			dst[written], t.introducer = c, 0
			written++
		case t.introducer == '[' && c < '@', t.introducer == ']' && c != bell:
		default:
			t.introducer = 0
		}
	}
	return written, read, nil
}

// inUTF8 recodes text that a Windows editor saved in its Western code page. Text
// that is partly UTF-8 is damaged instead, and is left for others to refuse.
func (r *reading) inUTF8(text []byte, place pipeline.Place) []byte {
	if utf8.Valid(text) || bytes.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf && c != utf8.RuneError }) {
		return text
	}
	recoded, err := charmap.Windows1252.NewDecoder().Bytes(text)
	if err != nil || bytes.ContainsRune(recoded, utf8.RuneError) {
		return text
	}
	r.warnings.add(place, "is not UTF-8, and was read as Windows-1252; check its accented letters")
	return recoded
}
