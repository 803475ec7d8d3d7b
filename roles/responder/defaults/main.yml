responder_binary: ""
responder_xdp: false
