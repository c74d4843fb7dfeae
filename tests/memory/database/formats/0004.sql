BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (limit_name, user_id, run_id)
);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','8ead354899b2e390',1.79887402730868911746e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','8ead57c88e8be686',1.79887402733047175405e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','8eafd972d6c7e6a2',1.79887402796177244186e+09);
INSERT INTO "admissions" VALUES('messages','a028f1dea0c64cb2c0a71b6fbb3afcce','8eafe49170ef2a19',1.79887402797084498405e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','8eafe82b75e23bb4',1.7988740279774320125e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','8eafe3cea34eb628',1.79887402798168635365e+09);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	saved FLOAT NOT NULL
, scope TEXT);
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	step TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	place TEXT NOT NULL, 
	request JSON NOT NULL, 
	review JSON NOT NULL, 
	status TEXT NOT NULL, 
	decided_by JSON, 
	created FLOAT NOT NULL, 
	expires FLOAT, 
	due FLOAT, carried_out FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('22bacf8947fdc442','8ead57c88e8be686','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.7988740273348603248e+09,4952474027.33486,NULL,1.79887402735492491724e+09);
INSERT INTO "approvals" VALUES('a0277a292868f071','8eafd972d6c7e6a2','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2027-01-02 07:13 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79887402796427154543e+09,4.95247402796427154542e+09,4.95247402796427154542e+09,NULL);
CREATE TABLE askers (
	place TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	since FLOAT NOT NULL, 
	last_seen FLOAT NOT NULL, 
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79887402727342367173e+09,1.79887402735978674892e+09);
INSERT INTO "askers" VALUES('local:shirts','local:ben',1798874027.96872,1798874027.96872);
INSERT INTO "askers" VALUES('local:jam','local:cleo',1.79887402797576045985e+09,1.79887402798642015455e+09);
CREATE TABLE asks (
	id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	step TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	question JSON NOT NULL, 
	status TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	expires FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "asks" VALUES('b544d588859836de','8eafe49170ef2a19','/size#1/ask#1','local','local:shirts','local:ben','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','open',1.79887402797245121006e+09,4.95247402797289943679e+09);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	time FLOAT NOT NULL, 
	approval_id TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	event TEXT NOT NULL, 
	person_id TEXT NOT NULL, 
	person_name TEXT NOT NULL, 
	action TEXT NOT NULL, 
	arguments JSON NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1.79887402733572077748e+09,'22bacf8947fdc442','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.7988740273468375206e+09,'22bacf8947fdc442','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1.79887402735476565358e+09,'22bacf8947fdc442','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1.79887402796453475944e+09,'a0277a292868f071','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
INSERT INTO "audit" VALUES(5,1.79887402799243783946e+09,'','local:cleo','pressed','local:sam','sam','hand-over:reply','{}','');
CREATE TABLE cached_answers (
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires FLOAT NOT NULL, 
	PRIMARY KEY ("key"), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE TABLE checkpoints (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	value JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "checkpoints" VALUES(1,'8ead354899b2e390','1!sorted','attempt','{"is_smalltalk":true}');
INSERT INTO "checkpoints" VALUES(2,'8ead354899b2e390','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(3,'8ead354899b2e390','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":0}');
INSERT INTO "checkpoints" VALUES(4,'8ead57c88e8be686','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(5,'8ead57c88e8be686','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(6,'8ead57c88e8be686','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(7,'8ead57c88e8be686','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(8,'8ead57c88e8be686','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(9,'8ead57c88e8be686','/review#1/approval#1!taken','attempt',NULL);
INSERT INTO "checkpoints" VALUES(10,'8ead57c88e8be686','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":0}');
INSERT INTO "checkpoints" VALUES(11,'8ead57c88e8be686','/pay#1!attempt1','attempt','{"name":"pay","arguments":{"amount":3.0,"note":""},"is_gated":true}');
INSERT INTO "checkpoints" VALUES(12,'8ead57c88e8be686','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(13,'8ead57c88e8be686','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(14,'8ead57c88e8be686','/pay#1','node','{"changed":{"response":"Paid 3"},"ms":3,"to":[]}');
INSERT INTO "checkpoints" VALUES(15,'8eafd972d6c7e6a2','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(16,'8eafd972d6c7e6a2','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(17,'8eafd972d6c7e6a2','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(18,'8eafd972d6c7e6a2','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(19,'8eafe49170ef2a19','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(20,'8eafe49170ef2a19','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(21,'8eafe49170ef2a19','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(22,'8eafe49170ef2a19','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(23,'8eafe82b75e23bb4','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(24,'8eafe82b75e23bb4','/triage#1','node','{"changed":{"response":"echo: Where is my quokkaberry jam?"},"to":["END"],"ms":0}');
CREATE TABLE document_sets (
	location TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	problems JSON NOT NULL, 
	skipped JSON NOT NULL, 
	PRIMARY KEY (location)
);
CREATE TABLE documents (
	source TEXT NOT NULL, 
	collection TEXT NOT NULL, 
	title TEXT NOT NULL, 
	link TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	"indexed" FLOAT NOT NULL, notes JSON, memo JSON, 
	PRIMARY KEY (source)
);
CREATE TABLE failures (
	part TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	is_outage BOOLEAN NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (part, subject)
);
CREATE TABLE handovers (
	id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	is_open BOOLEAN NOT NULL, 
	body JSON NOT NULL, 
	created FLOAT NOT NULL, 
	due FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "handovers" VALUES('8e011af077f7e433','local:jam','local:cleo','local',1,'{"id":"8e011af077f7e433","conversation":"local:jam","place":"local:jam","audience":"local:jam","link":"","customer":{"id":"local:cleo","name":"cleo","language":"en"},"card_place":"local:jam","created":1798874027.98287,"status":"taken","owner":{"id":"local:sam","name":"sam"},"reason":"the customer asks for a person","summary":[{"text":"  Customer: Where is my quokkaberry jam?","message_id":10},{"text":"  Bot: echo: Where is my quokkaberry jam?","message_id":11},{"text":"  Customer: I want to talk to a person","message_id":12}],"mentioned":["local:sam"],"thread":"local:jam","questions":[{"text":"Where is my quokkaberry jam?","message_id":10}],"answers":[{"text":"On its way.","message_id":13}],"forwarded":12,"asked":0.0,"silent_until":4952474027.991606,"quiet_at":4952474027.991606,"due":4952474027.991606,"responded":1798874027.9919493}',1798874027.98287,4.95247402799160575887e+09);
CREATE TABLE hash_keys (
	"key" TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	body JSON NOT NULL, 
	status TEXT NOT NULL, 
	user_id TEXT, 
	attempts INTEGER NOT NULL, 
	sent FLOAT, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "inbox" VALUES(1,'local:8ead18da5541d71e','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79887402727345323567e+09);
INSERT INTO "inbox" VALUES(2,'local:8ead4ff5edacb16a','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79887402731701660156e+09);
INSERT INTO "inbox" VALUES(3,'d43ff267ca45b720a7bb2f8c9cb403d4','local:presses','local:22bacf8947fdc442','press','{}','done','local:lead',0,NULL,1.79887402734317684177e+09);
INSERT INTO "inbox" VALUES(4,'resume:56dcfa2d2c510c9a','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.7988740273485193253e+09);
INSERT INTO "inbox" VALUES(5,'local:8ead7f81ae7a6466','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1798874027.3598);
INSERT INTO "inbox" VALUES(6,'local:8eafddb3b05fb62d','local:turns','local:shirts','resume','{}','done','local:ben',0,NULL,1.79887402796873617167e+09);
INSERT INTO "inbox" VALUES(7,'local:8eafe54f21b578f5','local:turns','local:jam','resume','{}','done','local:cleo',0,NULL,1.79887402797577309609e+09);
INSERT INTO "inbox" VALUES(8,'local:8eafed9aacf44b20','local:turns','local:jam','message','{}','done','local:cleo',0,NULL,1.7988740279806370735e+09);
INSERT INTO "inbox" VALUES(9,'fdc8140c14dce93592f78b35fe4bebee','local:presses','local:8e011af077f7e433','press','{}','done','local:sam',0,NULL,1.79887402799017310141e+09);
CREATE TABLE logins (
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	user JSON NOT NULL, 
	expires FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE marks (
	name TEXT NOT NULL, 
	value FLOAT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "marks" VALUES('first_start:local',1.79887402726959824564e+09);
CREATE TABLE memories (
	message_id INTEGER NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (message_id)
);
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	text TEXT NOT NULL, 
	call JSON, 
	call_id TEXT, 
	author TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	external_id TEXT, 
	created FLOAT NOT NULL
, author_id TEXT, files JSON);
INSERT INTO "messages" VALUES(1,'local:main',1,'8ead354899b2e390','local:ana','user','hello',NULL,NULL,'ana','local:main',NULL,1.79887402730394744872e+09,NULL,NULL);
INSERT INTO "messages" VALUES(2,'local:main',1,'8ead354899b2e390','local:ana','assistant','echo: hello',NULL,NULL,'','local:main',NULL,1.79887402731177949901e+09,NULL,NULL);
INSERT INTO "messages" VALUES(3,'local:main',2,'8ead57c88e8be686','local:ana','user','refund 3',NULL,NULL,'ana','local:main',NULL,1.79887402732944321629e+09,NULL,NULL);
INSERT INTO "messages" VALUES(4,'local:main',2,'8ead57c88e8be686','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79887402733620619778e+09,NULL,NULL);
INSERT INTO "messages" VALUES(5,'local:main',4,'8ead57c88e8be686','local:ana','assistant','Paid 3',NULL,NULL,'','local:main',NULL,1.79887402735722613331e+09,NULL,NULL);
INSERT INTO "messages" VALUES(6,'local:main',5,'8eafd972d6c7e6a2','local:ana','user','refund 40 é',NULL,NULL,'ana','local:main',NULL,1.79887402796043539051e+09,NULL,NULL);
INSERT INTO "messages" VALUES(7,'local:main',5,'8eafd972d6c7e6a2','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.7988740279647552967e+09,NULL,NULL);
INSERT INTO "messages" VALUES(8,'local:shirts',6,'8eafe49170ef2a19','local:ben','user','a shirt',NULL,NULL,'ben','local:shirts',NULL,1.79887402797010183329e+09,NULL,NULL);
INSERT INTO "messages" VALUES(9,'local:shirts',6,'8eafe49170ef2a19','local:ben','assistant','Which size?',NULL,NULL,'','local:shirts',NULL,1.79887402797330427173e+09,NULL,NULL);
INSERT INTO "messages" VALUES(10,'local:jam',7,'8eafe82b75e23bb4','local:cleo','user','Where is my quokkaberry jam?',NULL,NULL,'cleo','local:jam',NULL,1.79887402797681117058e+09,NULL,NULL);
INSERT INTO "messages" VALUES(11,'local:jam',7,'8eafe82b75e23bb4','local:cleo','assistant','echo: Where is my quokkaberry jam?',NULL,NULL,'','local:jam',NULL,1.79887402797857880588e+09,NULL,NULL);
INSERT INTO "messages" VALUES(12,'local:jam',8,'8eafe3cea34eb628','local:cleo','user','I want to talk to a person',NULL,NULL,'cleo','local:jam',NULL,1.79887402798237943648e+09,NULL,NULL);
INSERT INTO "messages" VALUES(13,'local:jam',9,'','local:cleo','assistant','On its way.',NULL,NULL,'staff','local:jam',NULL,1.79887402799163460733e+09,'local:sam',NULL);
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	turn INTEGER, 
	user_id TEXT, 
	kind TEXT NOT NULL, 
	body JSON NOT NULL, 
	target JSON, 
	posted JSON NOT NULL, 
	problem TEXT, 
	status TEXT NOT NULL, 
	created FLOAT NOT NULL, run_id TEXT, 
	UNIQUE ("key")
);
INSERT INTO "outbox" VALUES(1,'8ead36cc4ca07359','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["8ead36cc4ca07359-0"]',NULL,'sent',1.79887402731140875816e+09,'8ead354899b2e390');
INSERT INTO "outbox" VALUES(2,'22bacf8947fdc442s','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"22bacf8947fdc442:withdraw"}]}',NULL,'["22bacf8947fdc442s-0"]',NULL,'sent',1.7988740273361804485e+09,'8ead57c88e8be686');
INSERT INTO "outbox" VALUES(3,'22bacf8947fdc442','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-09 07:13 UTC","buttons":[{"label":"Approve","id":"22bacf8947fdc442:approve:0","style":"primary"},{"label":"Reject","id":"22bacf8947fdc442:reject:0","style":"danger"},{"label":"Edit","id":"22bacf8947fdc442:edit:0"}],"mentions":["local:lead"]}',NULL,'["22bacf8947fdc442-0"]',NULL,'sent',1.79887402733717727655e+09,'8ead57c88e8be686');
INSERT INTO "outbox" VALUES(4,'8ead62d137fd76de','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"22bacf8947fdc442"','[]',NULL,'sent',1.79887402734732699391e+09,'8ead57c88e8be686');
INSERT INTO "outbox" VALUES(5,'8ead61be353592e6','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"22bacf8947fdc442s"','[]',NULL,'sent',1.79887402734846043586e+09,'8ead57c88e8be686');
INSERT INTO "outbox" VALUES(6,'8ead69136906306c','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["8ead69136906306c-0"]',NULL,'sent',1.79887402735719895358e+09,'8ead57c88e8be686');
INSERT INTO "outbox" VALUES(7,'a0277a292868f071s','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"a0277a292868f071:withdraw"}]}',NULL,'["a0277a292868f071s-0"]',NULL,'sent',1.79887402796472287182e+09,'8eafd972d6c7e6a2');
INSERT INTO "outbox" VALUES(8,'a0277a292868f071','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2027-01-02 07:13 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-09 07:13 UTC","buttons":[{"label":"Approve","id":"a0277a292868f071:approve:0","style":"primary"},{"label":"Reject","id":"a0277a292868f071:reject:0","style":"danger"},{"label":"Edit","id":"a0277a292868f071:edit:0"}],"mentions":["local:lead"]}',NULL,'["a0277a292868f071-0"]',NULL,'sent',1.79887402796527028081e+09,'8eafd972d6c7e6a2');
INSERT INTO "outbox" VALUES(9,'b544d588859836de','local:letters','local:shirts',6,'local:ben','post','{"text":"Which size?"}',NULL,'["b544d588859836de-0"]',NULL,'sent',1.79887402797328424452e+09,'8eafe49170ef2a19');
INSERT INTO "outbox" VALUES(10,'8eafe1d628cba409','local:letters','local:jam',7,'local:cleo','post','{"text":"echo: Where is my quokkaberry jam?"}',NULL,'["8eafe1d628cba409-0"]',NULL,'sent',1.79887402797855710983e+09,'8eafe82b75e23bb4');
INSERT INTO "outbox" VALUES(11,'8e011af077f7e433','local:letters','local:jam',8,'local:cleo','post','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Not claimed. Waiting on us","buttons":[{"label":"Claim","id":"8e011af077f7e433:claim"},{"label":"Reply to customer","id":"8e011af077f7e433:reply"},{"label":"Suggest a reply","id":"8e011af077f7e433:suggest"},{"label":"Resolve","id":"8e011af077f7e433:resolve"},{"label":"Assign","id":"8e011af077f7e433:assign"},{"label":"Wait on customer","id":"8e011af077f7e433:theirs"},{"label":"Snooze","id":"8e011af077f7e433:snooze"},{"label":"Make urgent","id":"8e011af077f7e433:urgent"}],"mentions":["local:sam"]}',NULL,'["8e011af077f7e433-0"]',NULL,'sent',1.7988740279860966206e+09,NULL);
INSERT INTO "outbox" VALUES(12,'8e011af0t8','local:letters','local:jam',8,'local:cleo','post','{"text":"I''ve passed this on to our team. A person will answer you here."}',NULL,'["8e011af0t8-0"]',NULL,'sent',1.79887402798806071277e+09,NULL);
INSERT INTO "outbox" VALUES(13,'8eaff39fc64d49e2','local:letters','local:jam',9,'local:cleo','post','{"text":"From sam on our team:\n\nOn its way."}',NULL,'["8eaff39fc64d49e2-0"]',NULL,'sent',1.79887402799152493473e+09,NULL);
INSERT INTO "outbox" VALUES(14,'8eaff87a7f5fae9d','local:letters','local:jam',NULL,'local:cleo','edit','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Claimed by sam (local:sam). The bot is silent there. Waiting on us","buttons":[{"label":"Reply to customer","id":"8e011af077f7e433:reply"},{"label":"Suggest a reply","id":"8e011af077f7e433:suggest"},{"label":"Resolve","id":"8e011af077f7e433:resolve"},{"label":"Save as answer","id":"8e011af077f7e433:save"},{"label":"Assign","id":"8e011af077f7e433:assign"},{"label":"Wait on customer","id":"8e011af077f7e433:theirs"},{"label":"Wait on us","id":"8e011af077f7e433:ours"},{"label":"Snooze","id":"8e011af077f7e433:snooze"},{"label":"Make urgent","id":"8e011af077f7e433:urgent"},{"label":"Hand back","id":"8e011af077f7e433:back"}]}','"8e011af077f7e433"','[]',NULL,'sent',1.79887402799236631391e+09,NULL);
CREATE TABLE passages (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	page INTEGER, 
	heading TEXT NOT NULL, 
	text TEXT NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, link TEXT, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
CREATE TABLE proposals (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation TEXT NOT NULL, 
	link TEXT NOT NULL, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	is_impersonal BOOLEAN NOT NULL, 
	made_from JSON NOT NULL, 
	is_open BOOLEAN NOT NULL, 
	created FLOAT NOT NULL
);
CREATE TABLE report_facts (
	id INTEGER NOT NULL, 
	conversation TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	outcome TEXT NOT NULL, 
	is_helpful BOOLEAN, 
	member JSON, 
	responded FLOAT, 
	closed FLOAT, 
	PRIMARY KEY (id)
);
CREATE TABLE resets (
	user_id TEXT NOT NULL, 
	message_id INTEGER NOT NULL, 
	PRIMARY KEY (user_id)
);
CREATE TABLE runs (
	id TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	conversation TEXT NOT NULL, 
	place TEXT NOT NULL, 
	link TEXT NOT NULL, 
	audience TEXT, 
	user_id TEXT NOT NULL, 
	user JSON NOT NULL, 
	state JSON NOT NULL, 
	status TEXT NOT NULL, 
	error TEXT, 
	outcome TEXT, 
	seconds FLOAT, 
	is_helpful BOOLEAN, 
	is_gap BOOLEAN, 
	created FLOAT NOT NULL, to_erase TEXT, is_cancelled BOOLEAN, quoted_message INTEGER, is_muted BOOLEAN, staff_due FLOAT, 
	PRIMARY KEY (id), 
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('8ead354899b2e390',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"hello"}','done',NULL,'smalltalk',3.8341045379638671875e-02,NULL,0,1.79887402730261015894e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('8ead57c88e8be686',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 3"}','done',NULL,'replied',2.17249393463134765625e-02,NULL,0,1.7988740273293902874e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('8eafd972d6c7e6a2',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',6.06923580169677734375e-01,NULL,0,1.7988740279597330093e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('8eafe49170ef2a19',6,'local:shirts','local:shirts','','local:shirts','local:ben','{"id":"local:ben","name":"ben"}','{"input":"a shirt"}','waiting',NULL,'waiting',5.6893825531005859375e-03,NULL,0,1.79887402797004818913e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('8eafe82b75e23bb4',7,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"Where is my quokkaberry jam?"}','done',NULL,'replied',2.81620025634765625e-03,NULL,0,1.7988740279767684937e+09,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('8eafe3cea34eb628',8,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"I want to talk to a person"}','done',NULL,'handed over',NULL,NULL,NULL,1.79887402798163104056e+09,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE summaries (
	conversation TEXT NOT NULL, 
	through_turn INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	written FLOAT NOT NULL, 
	PRIMARY KEY (conversation)
);
CREATE TABLE switches (
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires FLOAT, 
	PRIMARY KEY (kind, subject)
);
CREATE TABLE tallies (
	day INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	amount INTEGER NOT NULL, 
	PRIMARY KEY (day, name)
);
INSERT INTO "tallies" VALUES(20820,'smalltalk',1);
INSERT INTO "tallies" VALUES(20820,'messages',6);
INSERT INTO "tallies" VALUES(20820,'timed',5);
INSERT INTO "tallies" VALUES(20820,'milliseconds',676);
INSERT INTO "tallies" VALUES(20820,'waiting',2);
INSERT INTO "tallies" VALUES(20820,'decisions',1);
INSERT INTO "tallies" VALUES(20820,'decision milliseconds',12);
INSERT INTO "tallies" VALUES(20820,'replied',2);
INSERT INTO "tallies" VALUES(20820,'handed over',1);
INSERT INTO "tallies" VALUES(20820,'escalated',1);
CREATE TABLE tombstones (
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (kind, "key")
);
CREATE TABLE usage (
	id INTEGER NOT NULL, 
	turn INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	model TEXT NOT NULL, 
	input_tokens INTEGER NOT NULL, 
	output_tokens INTEGER NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX approvals_asker ON approvals (asker_id, created);
CREATE INDEX approvals_asker_status ON approvals (asker_id, status);
CREATE INDEX approvals_due ON approvals (due);
CREATE INDEX approvals_run ON approvals (run_id);
CREATE INDEX approvals_status ON approvals (status, created);
CREATE INDEX askers_seen ON askers (last_seen);
CREATE INDEX asks_conversation ON asks (conversation, status);
CREATE INDEX asks_due ON asks (status, expires);
CREATE INDEX handovers_conversation ON handovers (conversation, is_open);
CREATE INDEX handovers_due ON handovers (due);
CREATE INDEX handovers_open ON handovers (is_open, created);
CREATE INDEX inbox_held ON inbox (id) WHERE status = 'held';
CREATE INDEX inbox_pending ON inbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX messages_outside ON messages (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX messages_person ON messages (user_id);
CREATE INDEX messages_turn ON messages (conversation, turn);
CREATE INDEX outbox_failed ON outbox ("key") WHERE status = 'failed';
CREATE INDEX outbox_lane ON outbox (lane, id);
CREATE INDEX outbox_pending ON outbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX outbox_turn ON outbox (turn);
CREATE INDEX passages_source ON passages (source, position);
CREATE INDEX runs_conversation ON runs (conversation, turn);
CREATE INDEX runs_gaps ON runs (created) WHERE is_gap IS 1;
CREATE INDEX runs_outcome ON runs (outcome, turn);
CREATE INDEX usage_run ON usage (run_id);
CREATE INDEX cached_answers_due ON cached_answers (expires);
CREATE INDEX cached_answers_run ON cached_answers (run_id);
CREATE INDEX checkpoints_run ON checkpoints (run_id);
CREATE TRIGGER audit_not_deleted BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER audit_not_rewritten BEFORE UPDATE OF id, time, approval_id, event, action ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE INDEX runs_to_erase ON runs (to_erase) WHERE to_erase IS NOT NULL;
CREATE INDEX runs_quoting ON runs (quoted_message) WHERE quoted_message IS NOT NULL;
CREATE INDEX runs_staff_due ON runs (staff_due) WHERE staff_due IS NOT NULL;
CREATE INDEX runs_created ON runs (created);
CREATE INDEX report_facts_created ON report_facts (created);
CREATE INDEX proposals_conversation ON proposals (conversation);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',13);
INSERT INTO "sqlite_sequence" VALUES('outbox',14);
COMMIT;
