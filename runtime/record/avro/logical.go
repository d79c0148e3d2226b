package avro

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	day           = 24 * time.Hour
	secondsPerDay = int64(day / time.Second)
)

func isTemporal(s *record.Schema) bool {
	return s.Type >= record.TypeDate && s.Type <= record.TypeTimestamp
}

func unitOf(s *record.Schema) time.Duration {
	if s.Type == record.TypeTime && s.Unit == time.Nanosecond {
		return time.Microsecond // Avro has no finer time of day.
	}
	return cmp.Or(s.Unit, time.Millisecond)
}

// baseType is the type that holds a value in binary data.
func baseType(s *record.Schema) record.Type {
	switch {
	case s.Size > 0:
		return record.TypeFixed
	case s.Type == record.TypeDecimal && s.Precision > 0:
		return record.TypeBytes
	case s.Type == record.TypeDecimal, s.Type == record.TypeUUID:
		return record.TypeString // Only text holds a decimal of any length.
	case s.Type == record.TypeDate, s.Type == record.TypeTime && unitOf(s) == time.Millisecond:
		return record.TypeInt
	case isTemporal(s):
		return record.TypeLong
	}
	return s.Type
}

// fromCount makes a date, a time or a timestamp from the number that holds it.
func fromCount(n int64, s *record.Schema) (record.Value, error) {
	unit := unitOf(s)
	switch {
	case s.Type == record.TypeTimestamp:
		perSecond := int64(time.Second / unit)
		return record.Timestamp(time.Unix(n/perSecond, n%perSecond*int64(unit))), nil
	case s.Type == record.TypeDate && n == int64(int32(n)):
		return record.Date(time.Unix(n*secondsPerDay, 0).UTC()), nil
	case s.Type == record.TypeTime && n >= 0 && n < int64(day/unit):
		return record.TimeOfDay(time.Duration(n) * unit), nil
	}
	return record.Null(), invalid("%d is out of range for the type %s", n, s.Type)
}

// toCount undoes fromCount.
func toCount(v record.Value, s *record.Schema) (int64, error) {
	t, unit := v.Time(), int64(unitOf(s))
	switch {
	case s.Type == record.TypeDate:
		if days := t.Unix() / secondsPerDay; days == int64(int32(days)) {
			return days, nil
		}
	case int64(t.Nanosecond())%unit != 0:
		return 0, invalid("%s is more precise than the type %s", record.Quote(v.Text()), temporalName(s))
	default:
		perSecond := int64(time.Second) / unit
		n := t.Unix()*perSecond + int64(t.Nanosecond())/unit
		// A count that overflowed stands for another time.
		if time.Unix(n/perSecond, n%perSecond*unit).Equal(t) {
			return n, nil
		}
	}
	return 0, invalid("%s is out of range for the type %s", record.Quote(v.Text()), temporalName(s))
}

func temporalName(s *record.Schema) string {
	i := slices.IndexFunc(temporalTypes, func(t temporalType) bool {
		return t.logical == s.Type && (s.Type == record.TypeDate || t.unit == unitOf(s)) &&
			(s.Type != record.TypeTimestamp || t.local == s.Local)
	})
	return temporalTypes[i].name
}

// fromBytes gives the value that a bytes or a fixed holds.
func fromBytes(data []byte, s *record.Schema, arena *record.Arena) (record.Value, error) {
	switch s.Type {
	case record.TypeDecimal:
		return fromUnscaled(data, s.Scale, arena)
	case record.TypeUUID:
		return record.String(uuid.UUID(data).String()), nil
	}
	return record.Bytes(data), nil
}

// fromUnscaled reads a decimal from its digits as a big-endian integer in two's complement.
func fromUnscaled(data []byte, scale int, arena *record.Arena) (record.Value, error) {
	for len(data) > 1 && (data[0] == 0 && data[1] < 0x80 || data[0] == 0xff && data[1] >= 0x80) {
		data = data[1:]
	}
	var digitRoom, textRoom [48]byte
	digits, text := digitRoom[:0], textRoom[:0]
	switch {
	case len(data) > maxDigits/2:
		return record.Null(), host.Errorf(hostabi.Limit, "a decimal has more digits than the limit of %d", maxDigits)
	case len(data) > 8:
		n := new(big.Int).SetBytes(data)
		if data[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		digits = append(digits, n.String()...)
	default:
		var n int64
		for i, b := range data {
			if n = n<<8 | int64(b); i == 0 {
				n = int64(int8(b))
			}
		}
		digits = strconv.AppendInt(digits, n, 10)
	}
	if digits[0] == '-' {
		text, digits = append(text, '-'), digits[1:]
	}
	for range scale + 1 - len(digits) {
		text = append(text, '0')
	}
	if text = append(text, digits...); scale > 0 {
		text = slices.Insert(text, len(text)-scale, '.')
	}
	number, _ := record.Number(arena.Keep(record.View(text)))
	return number, nil
}

// appendBytes undoes fromBytes for a value that was fitted to s.
func appendBytes(dst []byte, v record.Value, s *record.Schema) []byte {
	switch s.Type {
	case record.TypeDecimal:
		return appendUnscaled(dst, v.Text(), s)
	case record.TypeUUID:
		id, _ := uuid.Parse(v.Text())
		return append(dst, id[:]...)
	}
	return v.AppendText(dst)
}

func appendUnscaled(dst []byte, text string, s *record.Schema) []byte {
	whole, fraction, _ := strings.Cut(text, ".")
	var room [48]byte
	digits := append(append(room[:0], whole...), fraction...)
	for range s.Scale - len(fraction) {
		digits = append(digits, '0')
	}
	var data []byte
	if n, err := strconv.ParseInt(record.View(digits), 10, 64); err == nil {
		data = room[:0]
		for shift := 56; shift >= 0; shift -= 8 {
			if rest := n >> max(shift-1, 0); len(data) > 0 || shift == 0 || rest != 0 && rest != -1 {
				data = append(data, byte(n>>shift))
			}
		}
	} else {
		n, _ := new(big.Int).SetString(string(digits), 10)
		data = twosComplement(n)
	}
	for range s.Size - len(data) {
		dst = append(dst, byte(int8(data[0])>>7))
	}
	return append(dst, data...)
}

// twosComplement gives the fewest big-endian bytes that hold n.
func twosComplement(n *big.Int) []byte {
	isNegative := n.Sign() < 0
	if isNegative {
		n.Not(n)
	}
	data := n.FillBytes(make([]byte, n.BitLen()/8+1))
	for i := 0; isNegative && i < len(data); i++ {
		data[i] ^= math.MaxUint8
	}
	return data
}
