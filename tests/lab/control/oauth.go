package main

import (
	"cmp"
	"encoding/json"
	"net/http"
)

const accessToken = "lab-access-token"

// handleOAuth serves the two API calls with which a node trades an OAuth client secret for an auth key.
func handleOAuth(mux *http.ServeMux, keys *credentials) {
	mux.HandleFunc("POST /api/v2/oauth/token", func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if cmp.Or(password, r.PostFormValue("client_secret")) != clientSecret {
			refuse(w, http.StatusUnauthorized, "invalid client secret")
			return
		}
		reply(w, http.StatusOK, map[string]any{"access_token": accessToken, "token_type": "Bearer", "expires_in": 3600})
	})
	mux.HandleFunc("POST /api/v2/tailnet/-/keys", func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Capabilities struct {
				Devices struct {
					Create struct {
						Ephemeral, Preauthorized bool
						Tags                     []string
					}
				}
			}
		}
		err := json.NewDecoder(r.Body).Decode(&req)
		switch want := req.Capabilities.Devices.Create; {
		case r.Header.Get("Authorization") != "Bearer "+accessToken:
			refuse(w, http.StatusUnauthorized, "invalid access token")
		case err != nil || want.Ephemeral || !want.Preauthorized || len(want.Tags) == 0:
			refuse(w, http.StatusBadRequest, "the lab only issues keys that are tagged, preauthorized and not ephemeral")
		case !keys.permit(joinTags, want.Tags):
			refuse(w, http.StatusBadRequest, notPermitted(want.Tags))
		default:
			reply(w, http.StatusOK, map[string]string{"id": "lab", "key": keys.issue(want.Tags)})
		}
	})
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}
