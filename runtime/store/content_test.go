package store

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/stretchr/testify/require"
)

func TestContentBuiltFromWritesAndRangesReadsBack(t *testing.T) {
	f, random := newFixture(t, Options{}), rand.New(rand.NewPCG(5, 6))
	txn, reader := f.txn(), f.NewReader()
	models := [][]byte{noise(0, 300<<10)}
	contents := []Content{f.record(txn, models[0]).Content}
	for range 100 {
		var (
			w     Writer
			model []byte
		)
		w.Reset(txn)
		for range random.IntN(4) {
			if source := random.IntN(2 * len(models)); source < len(models) {
				start := random.IntN(len(models[source]) + 1)
				end := start + random.IntN(len(models[source])-start+1)
				require.NoError(t, w.Append(reader, &contents[source], int64(start), int64(end-start)))
				model = append(model, models[source][start:end]...)
				continue
			}
			data := noise(random.Uint64(), []int{0, 1, inlineLimit, chunkSize, 3*chunkSize + 1}[random.IntN(5)])
			_, err := w.Write(data)
			require.NoError(t, err)
			model = append(model, data...)
		}
		content, err := w.Finish()
		require.NoError(t, err)
		require.True(t, bytes.Equal(model, f.read(&content)))
		models, contents = append(models, model), append(contents, content)
	}
}

func TestLargeContentSurvivesAPowerCutAndIsReclaimed(t *testing.T) {
	f, content := newFixture(t, Options{}), noise(1, 5<<20+17)
	f.put("q", content)
	f.Sync()
	f.record(f.txn(), noise(2, 5<<20)) // never committed
	f.powerCut(nil)

	claim, r := f.take("q")
	require.True(t, bytes.Equal(content, f.read(&r.Content)))
	f.eventually("the unfinished blob is deleted", func() bool { return f.countKeys(spaceChunk) == len(content)/chunkSize+1 })

	unpin, txn := f.Pin(&r.Content), f.txn()
	txn.Remove(claim, &r.Content)
	txn.Commit()
	f.Sync()
	require.NoError(t, f.janitor.collect())
	require.True(t, bytes.Equal(content, f.read(&r.Content)), "pinned content stays")
	unpin()
	f.eventually("the blob is deleted", func() bool { return f.countKeys(spaceChunk) == 0 })
}

func TestManyContentsWrittenAtOnceTakeLittleMemory(t *testing.T) {
	f, piece := newFixture(t, Options{}), noise(1, chunkSize-1)
	txn, writers := f.txn(), make([]Writer, mostBuffered+2)
	for i := range writers {
		writers[i].Reset(txn)
	}
	for range loggedChunks + 2 {
		for i := range writers {
			_, err := writers[i].Write(piece)
			require.NoError(t, err)
		}
	}
	last := &writers[len(writers)-1]
	require.LessOrEqual(t, last.Footprint(), chunkSize)
	content, err := last.Finish()
	require.NoError(t, err)
	require.True(t, bytes.Equal(bytes.Repeat(piece, loggedChunks+2), f.read(&content)))

	f.put("q", []byte("brings the log to disk"))
	f.Sync()
	f.powerCut(nil)
	f.eventually("the uncommitted blobs are deleted", func() bool { return f.countKeys(spaceChunk) == 0 })
}

func TestDamageIsReportedForTheContentThatHasIt(t *testing.T) {
	f := newFixture(t, Options{})
	f.put("q", noise(1, 100<<10), noise(2, 100<<10), []byte("inline content"), []byte("sound"))
	f.Sync()
	var chunks []key
	require.NoError(t, f.each(key{spaceChunk}, key{spaceChunk + 1}, func(stored, _ []byte) (bool, error) {
		chunks = append(chunks, slices.Clone(stored))
		return true, nil
	}))
	require.NoError(t, f.db.Delete(chunks[1], pebble.Sync))
	require.NoError(t, f.db.Set(chunks[2], noise(3, chunkSize+4), pebble.Sync))
	require.NoError(t, f.each(key{spacePage}, key{spacePage + 1}, func(stored, page []byte) (bool, error) {
		return true, f.db.Set(stored, bytes.Replace(page, []byte("inline"), []byte("INLINE"), 1), pebble.Sync)
	}))
	f.restart()

	for _, cause := range []string{"missing", "checksum", "checksum"} {
		_, r := f.take("q")
		err := f.NewReader().Verify(&r.Content)
		require.ErrorIs(t, err, ErrDamaged)
		require.ErrorContains(t, err, cause)
	}
	_, r := f.take("q")
	require.Equal(t, "sound", string(f.read(&r.Content)))
}

func TestALostPageIsReportedAndWrittenOff(t *testing.T) {
	f := newFixture(t, Options{})
	f.put("q", []byte("lost"))
	f.Sync()
	require.NoError(t, f.db.DeleteRange(key{spacePage}, key{spacePage + 1}, pebble.Sync))
	f.put("q", []byte("kept"))
	f.restart()
	require.Equal(t, 1, f.drain("q"))
	require.Zero(t, f.queue("q").Stats().Total())
	require.Contains(t, f.logs.String(), "missing from the store")
}

func TestAScratchStoreReadsLargeContentBack(t *testing.T) {
	scratch, err := newFixture(t, Options{}).Scratch(64 << 20)
	require.NoError(t, err)
	defer func() { require.NoError(t, scratch.Close()) }()
	tenant, err := scratch.Tenant("t")
	require.NoError(t, err)
	f := &fixture{Store: scratch, t: t, tenant: tenant}
	contents := [][]byte{noise(1, 9<<20), noise(2, 5<<20+17)}
	f.put("q", contents...)
	for _, content := range contents {
		_, record := f.take("q")
		require.True(t, bytes.Equal(content, f.read(&record.Content)))
	}
}
