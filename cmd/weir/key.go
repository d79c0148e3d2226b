package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

const signatureSuffix = ".sig"

func newKeyCommand() *cobra.Command {
	family := newFamily("key", "Make an ed25519 key, and sign modules with it")
	family.AddCommand(&cobra.Command{
		Use: "generate NAME", Short: "Write a private key to NAME.key and its public key to NAME.pub", Args: arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			name := strings.TrimSuffix(args[0], ".key")
			if err := generateKey(name+".key", name+".pub"); err != nil {
				return err
			}
			terminal.Printf(command.OutOrStdout(), "Keep %[1]s.key secret, and give %[1]s.pub to `weir module trust`", name)
			return nil
		},
	}, &cobra.Command{
		Use: "sign KEY FILE", Short: "Sign a module, into FILE" + signatureSuffix, Args: arguments(2, 2),
		RunE: func(command *cobra.Command, args []string) error {
			key, keyErr := readPrivateKey(args[0])
			wasm, err := os.ReadFile(args[1])
			if err := errors.Join(keyErr, err); err != nil {
				return err
			}
			digest, path := sandbox.Digest(wasm), args[1]+signatureSuffix
			if err := os.WriteFile(path, []byte(base64.StdEncoding.EncodeToString(workspace.Sign(key, digest))+"\n"), 0o666); err != nil {
				return err
			}
			terminal.Printf(command.OutOrStdout(), "Signed %s into %s", digest, path)
			return nil
		},
	})
	return family
}

func generateKey(privatePath, publicPath string) error {
	public, private, err := ed25519.GenerateKey(nil)
	privateForm, privateErr := x509.MarshalPKCS8PrivateKey(private)
	publicForm, publicErr := x509.MarshalPKIXPublicKey(public)
	if err := errors.Join(err, privateErr, publicErr); err != nil {
		return err
	}
	if err := saveNew(privatePath, bytes.NewReader(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateForm})), 0o600); err != nil {
		return err
	}
	if err := saveNew(publicPath, bytes.NewReader(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicForm})), 0o666); err != nil {
		return errors.Join(err, os.Remove(privatePath))
	}
	return nil
}

func readPrivateKey(path string) (ed25519.PrivateKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(bytes.TrimPrefix(text, byteOrderMark)); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, isEd25519 := parsed.(ed25519.PrivateKey); isEd25519 {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an unencrypted ed25519 private key in PEM form, such as the .key file from `weir key generate`", path)
}

var byteOrderMark = []byte("\ufeff")

func readPublicKeys(paths []string) ([]workspace.PublicKey, error) {
	keys := make([]workspace.PublicKey, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if err := keys[i].UnmarshalText(bytes.TrimPrefix(text, byteOrderMark)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return keys, nil
}
