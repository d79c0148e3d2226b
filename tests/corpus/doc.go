// Package corpus scores Weir against public test vectors, which are kept outside the repository.
// Its tests need the build tag "corpus". They read the directory named by WEIR_CORPUS, or else
// ../shared/corpus beside the repository, and are skipped if it is absent.
package corpus
