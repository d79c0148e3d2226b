package server

import (
	"net/http"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/workspace"
)

func whoAmI(r *request) error { return r.result(r.token, nil) }

func createToken(r *request) error {
	var wanted workspace.TokenRequest
	if err := r.readJSON(&wanted); err != nil {
		return err
	}
	token, err := r.tenant.CreateToken(wanted)
	if err != nil {
		return err
	}
	r.noteJSON(token.TokenInfo)
	return r.json(http.StatusCreated, token)
}

func listTokens(r *request) error  { return r.result(r.tenant.Tokens(), nil) }
func readToken(r *request) error   { return r.result(r.tenant.Token(r.param("token"))) }
func revokeToken(r *request) error { return r.done(r.tenant.RevokeToken(r.param("token"))) }

func listMembers(r *request) error { return r.result(r.tenant.Members(), nil) }

func putMembers(r *request) error {
	var members []workspace.Member
	if err := r.readJSON(&members); err != nil {
		return err
	}
	err := r.tenant.SetMembers(members)
	r.noteJSON(members)
	return r.result(members, err)
}

func listCredentials(r *request) error { return r.result(r.tenant.Credentials(), nil) }

func putCredential(r *request) error {
	var credential host.Credential
	if err := r.readJSON(&credential); err != nil {
		return err
	}
	info, created, err := r.tenant.PutCredential(r.context(), r.param("credential"), credential)
	r.note("%s for %s", info.Header, info.Origin)
	return r.stored(info, created, err)
}

func deleteCredential(r *request) error {
	return r.done(r.tenant.DeleteCredential(r.context(), r.param("credential")))
}

func readSigning(r *request) error { return r.result(r.tenant.Signing(), nil) }

func putSigning(r *request) error {
	var signing workspace.Signing
	if err := r.readJSON(&signing); err != nil {
		return err
	}
	r.noteJSON(signing)
	return r.result(signing, r.tenant.SetSigning(r.context(), signing, r.flag(force)))
}
