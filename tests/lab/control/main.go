// The lab's Tailscale control server, with a relay and a stand-in for the OAuth API.
// Usage: control ADDRESS:PORT NODES_FILE
// A tailnet-policy.json beside that file says who owns which tags.
package main

import (
	"context"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"

	"tailscale.com/derp/derpserver"
	"tailscale.com/net/stunserver"
	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/key"
	"tailscale.com/util/must"
)

func main() {
	listen := netip.MustParseAddrPort(os.Args[1])
	keys := newCredentials(filepath.Join(filepath.Dir(os.Args[2]), "tailnet-policy.json"))
	public := http.NewServeMux()
	control := &testcontrol.Server{
		ExplicitBaseURL: "http://" + listen.String(),
		DERPMap:         startRelay(listen.Addr().String(), public),
		RequireAuthKey:  authKey,
		RequireAuth:     true, // see registrar.enrol
		TagOwners:       labOwners,
		MagicDNSDomain:  "lab.test",
		DNSConfig:       &tailcfg.DNSConfig{}, // with one, each node is told that it may have a certificate
		AllOnline:       true,
		DefaultNodeCapabilities: &tailcfg.NodeCapMap{
			tailcfg.CapabilityHTTPS:                           {},
			tailcfg.CapabilityTailnetLock:                     {},
			tailcfg.NodeAttrFunnel:                            {},
			tailcfg.CapabilityFunnelPorts + "?ports=8080,443": {},
		},
		SSHPolicy: &tailcfg.SSHPolicy{Rules: []*tailcfg.SSHRule{{
			Principals: []*tailcfg.SSHPrincipal{{Any: true}},
			SSHUsers:   map[string]string{"*": "="},
			Action:     &tailcfg.SSHAction{Accept: true},
		}}},
	}

	nodes := store{os.Args[2], &registrar{control: control, keys: keys}}
	nodes.load()

	// testcontrol panics on a path that it does not know, so it is handed only those that it does.
	private := http.NewServeMux()
	private.Handle("POST /machine/register", nodes.registrar)
	private.Handle("POST /machine/map", control)
	private.Handle("POST /machine/update-health", control)
	for _, step := range []string{"init/begin", "init/finish", "bootstrap", "sync/offer", "sign"} {
		private.Handle("GET /machine/tka/"+step, control)
	}

	public.Handle("/generate_204", control)
	handleNoise(public, nodes.saveAfter(private))
	handleOAuth(public, keys)
	startTLS(listen.Addr().String(), public)
	log.Fatal(http.ListenAndServe(listen.String(), public))
}

// startTLS serves the relay, and control too: a node that has dialled in the last minutes insists on port 443.
func startTLS(address string, handler http.Handler) {
	listener := must.Get(net.Listen("tcp", address+":443"))
	(&httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}).StartTLS()
}

// startRelay starts STUN, adds DERP to mux, and returns the map that names them.
func startRelay(address string, mux *http.ServeMux) *tailcfg.DERPMap {
	mux.Handle("/derp", derpserver.Handler(derpserver.New(key.NewNode(), log.Printf)))
	mux.HandleFunc("/derp/", derpserver.ProbeHandler)
	stun := stunserver.New(context.Background())
	must.Do(stun.Listen(address + ":3478"))
	go stun.Serve()

	node := &tailcfg.DERPNode{
		Name: "lab", RegionID: 1, HostName: address, IPv4: address, IPv6: "none", InsecureForTests: true,
	}
	return &tailcfg.DERPMap{
		OmitDefaultRegions: true,
		Regions:            map[int]*tailcfg.DERPRegion{1: {RegionID: 1, RegionCode: "lab", Nodes: []*tailcfg.DERPNode{node}}},
	}
}
