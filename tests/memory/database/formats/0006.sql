BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (limit_name, user_id, run_id)
);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','306449b0d7e90f36',1.79888437707198309894e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','30645e5025051444',1.79888437709279775614e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','3066845cec8682ea',1.79888437763676547996e+09);
INSERT INTO "admissions" VALUES('messages','58fad3e63fca524a95ef412a4290c72e','30669d3829be4e2f',1.79888437764506959907e+09);
INSERT INTO "admissions" VALUES('messages','a028f1dea0c64cb2c0a71b6fbb3afcce','3066adbd652356bb',1.79888437766422510147e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','3066a16331f4d36a',1.79888437766893815998e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','3066bc0e779dc427',1.79888437767248868942e+09);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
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
INSERT INTO "approvals" VALUES('87a2ea12f382198c','30645e5025051444','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.79888437709716439245e+09,4.952484377097164154e+09,NULL,1.79888437711688137059e+09);
INSERT INTO "approvals" VALUES('7ab9c8c9e4cb626f','3066845cec8682ea','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2027-01-02 10:06 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79888437763923239708e+09,4.95248437763923263568e+09,4.95248437763923263568e+09,NULL);
CREATE TABLE askers (
	place TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	since FLOAT NOT NULL, 
	last_seen FLOAT NOT NULL, 
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79888437703854393951e+09,1.79888437712050890918e+09);
INSERT INTO "askers" VALUES('local:more shirts','local:dan',1.79888437764321660996e+09,1.79888437765124750136e+09);
INSERT INTO "askers" VALUES('local:shirts','local:ben',1.79888437766282153129e+09,1.79888437766282153129e+09);
INSERT INTO "askers" VALUES('local:jam','local:cleo',1.79888437766743588446e+09,1.79888437767780613903e+09);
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
INSERT INTO "asks" VALUES('cadf581e4ecc1320','30669d3829be4e2f','/size#1/ask#1','local','local:more shirts','local:dan','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','closed',1.79888437764786458016e+09,4.95248437764840888962e+09);
INSERT INTO "asks" VALUES('675680c170e4a488','3066adbd652356bb','/size#1/ask#1','local','local:shirts','local:ben','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','open',1.79888437766508483888e+09,4.95248437766518878958e+09);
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
INSERT INTO "audit" VALUES(1,1.79888437709800434109e+09,'87a2ea12f382198c','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.79888437710867619512e+09,'87a2ea12f382198c','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1.79888437711676740641e+09,'87a2ea12f382198c','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1.79888437763949131961e+09,'7ab9c8c9e4cb626f','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
INSERT INTO "audit" VALUES(5,1.7988843776855463982e+09,'','local:cleo','pressed','local:sam','sam','hand-over:reply','{}','');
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
INSERT INTO "checkpoints" VALUES(1,'306449b0d7e90f36','1!sorted','attempt','{"is_smalltalk":true}');
INSERT INTO "checkpoints" VALUES(2,'306449b0d7e90f36','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(3,'306449b0d7e90f36','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":0}');
INSERT INTO "checkpoints" VALUES(4,'30645e5025051444','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(5,'30645e5025051444','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(6,'30645e5025051444','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(7,'30645e5025051444','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(8,'30645e5025051444','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(9,'30645e5025051444','/review#1/approval#1!taken','attempt',NULL);
INSERT INTO "checkpoints" VALUES(10,'30645e5025051444','/review#1!opened!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(11,'30645e5025051444','/review#1/approval#1!resumed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(12,'30645e5025051444','/review#1!closed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(13,'30645e5025051444','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":0}');
INSERT INTO "checkpoints" VALUES(14,'30645e5025051444','/pay#1!attempt1','attempt','{"name":"pay","arguments":{"amount":3.0,"note":""},"is_gated":true}');
INSERT INTO "checkpoints" VALUES(15,'30645e5025051444','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(16,'30645e5025051444','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(17,'30645e5025051444','/pay#1','node','{"changed":{"response":"Paid 3"},"ms":2,"to":[]}');
INSERT INTO "checkpoints" VALUES(18,'3066845cec8682ea','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(19,'3066845cec8682ea','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(20,'3066845cec8682ea','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(21,'3066845cec8682ea','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(22,'30669d3829be4e2f','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(23,'30669d3829be4e2f','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(24,'30669d3829be4e2f','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(25,'30669d3829be4e2f','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(26,'30669d3829be4e2f','/size#1/ask#1!decision','decision','{"answer":"XL"}');
INSERT INTO "checkpoints" VALUES(27,'30669d3829be4e2f','7!sorted','attempt','{}');
INSERT INTO "checkpoints" VALUES(28,'30669d3829be4e2f','/size#1!opened!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(29,'30669d3829be4e2f','/size#1/ask#1!resumed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(30,'30669d3829be4e2f','/size#1!closed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(31,'30669d3829be4e2f','/size#1','node','{"changed":{"size":"XL"},"to":["keep"],"ms":0}');
INSERT INTO "checkpoints" VALUES(32,'30669d3829be4e2f','/keep#1/fact#1','fact','{"topic":"size","text":"XL"}');
INSERT INTO "checkpoints" VALUES(33,'30669d3829be4e2f','/keep#1','node','{"to":["noted"],"ms":1}');
INSERT INTO "checkpoints" VALUES(34,'30669d3829be4e2f','/noted#1/say#1','say','{"text":"Size XL it is.","sources":[]}');
INSERT INTO "checkpoints" VALUES(35,'30669d3829be4e2f','/noted#1','node','{"ms":1,"to":[]}');
INSERT INTO "checkpoints" VALUES(36,'3066adbd652356bb','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(37,'3066adbd652356bb','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(38,'3066adbd652356bb','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(39,'3066adbd652356bb','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(40,'3066a16331f4d36a','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(41,'3066a16331f4d36a','/triage#1','node','{"changed":{"response":"echo: Where is my quokkaberry jam?"},"to":["END"],"ms":0}');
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
CREATE TABLE facts (
	id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	author TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	text TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	is_shared BOOLEAN NOT NULL, 
	is_by_staff BOOLEAN NOT NULL, 
	run_id TEXT NOT NULL, 
	message_id INTEGER, 
	written FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "facts" VALUES('f6383ff8b198a064','local:dan','dan','size','XL','local:more shirts',0,0,'30669d3829be4e2f',10,1798884377.65877);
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
INSERT INTO "handovers" VALUES('8b42654c3177b42c','local:jam','local:cleo','local',1,'{"id":"8b42654c3177b42c","conversation":"local:jam","place":"local:jam","audience":"local:jam","link":"","customer":{"id":"local:cleo","name":"cleo","language":"en"},"card_place":"local:jam","created":1798884377.6738718,"status":"taken","owner":{"id":"local:sam","name":"sam"},"reason":"the customer asks for a person","summary":[{"text":"  Customer: Where is my quokkaberry jam?","message_id":15},{"text":"  Bot: echo: Where is my quokkaberry jam?","message_id":16},{"text":"  Customer: I want to talk to a person","message_id":17}],"mentioned":["local:sam"],"thread":"local:jam","questions":[{"text":"Where is my quokkaberry jam?","message_id":15}],"answers":[{"text":"On its way.","message_id":18}],"forwarded":17,"asked":0.0,"silent_until":4952484377.684726,"quiet_at":4952484377.684726,"due":4952484377.684726,"responded":1798884377.6850731}',1.79888437767387175561e+09,4.95248437768472576144e+09);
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
INSERT INTO "inbox" VALUES(1,'local:3064292e1508965d','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79888437703857040402e+09);
INSERT INTO "inbox" VALUES(2,'local:306458b008285d3c','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79888437707944393159e+09);
INSERT INTO "inbox" VALUES(3,'c4052af4aa9a5e5368f200cb6c68a440','local:presses','local:87a2ea12f382198c','press','{}','done','local:lead',0,NULL,1.79888437710527324675e+09);
INSERT INTO "inbox" VALUES(4,'resume:3d45447ad15713ac','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.79888437711054372785e+09);
INSERT INTO "inbox" VALUES(5,'local:30647bb870a7b8be','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79888437712052154547e+09);
INSERT INTO "inbox" VALUES(6,'local:30669951f26fc773','local:turns','local:more shirts','resume','{}','done','local:dan',0,NULL,1.79888437764322948455e+09);
INSERT INTO "inbox" VALUES(7,'local:3066979c563bbf61','local:turns','local:more shirts','resume','{}','done','local:dan',0,NULL,1.79888437765126109118e+09);
INSERT INTO "inbox" VALUES(8,'local:3066ae98997337d2','local:turns','local:shirts','resume','{}','done','local:ben',0,NULL,1.79888437766283631321e+09);
INSERT INTO "inbox" VALUES(9,'local:3066ada4b41cfaf6','local:turns','local:jam','resume','{}','done','local:cleo',0,NULL,1.79888437766744685173e+09);
INSERT INTO "inbox" VALUES(10,'local:3066af203f98b618','local:turns','local:jam','message','{}','done','local:cleo',0,NULL,1.79888437767156839368e+09);
INSERT INTO "inbox" VALUES(11,'129bed09df9a16e79f61240293be96ff','local:presses','local:8b42654c3177b42c','press','{}','done','local:sam',0,NULL,1.79888437768125057222e+09);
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
INSERT INTO "marks" VALUES('first_start:local',1.79888437703463387488e+09);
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
INSERT INTO "messages" VALUES(1,'local:main',1,'306449b0d7e90f36','local:ana','user','hello',NULL,NULL,'ana','local:main',NULL,1.79888437706653118129e+09,NULL,NULL);
INSERT INTO "messages" VALUES(2,'local:main',1,'306449b0d7e90f36','local:ana','assistant','echo: hello',NULL,NULL,'','local:main',NULL,1.79888437707502126688e+09,NULL,NULL);
INSERT INTO "messages" VALUES(3,'local:main',2,'30645e5025051444','local:ana','user','refund 3',NULL,NULL,'ana','local:main',NULL,1.79888437709169030183e+09,NULL,NULL);
INSERT INTO "messages" VALUES(4,'local:main',2,'30645e5025051444','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79888437709853720664e+09,NULL,NULL);
INSERT INTO "messages" VALUES(5,'local:main',4,'30645e5025051444','local:ana','assistant','Paid 3',NULL,NULL,'','local:main',NULL,1798884377.11827,NULL,NULL);
INSERT INTO "messages" VALUES(6,'local:main',5,'3066845cec8682ea','local:ana','user','refund 40 é',NULL,NULL,'ana','local:main',NULL,1.79888437763560938838e+09,NULL,NULL);
INSERT INTO "messages" VALUES(7,'local:main',5,'3066845cec8682ea','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79888437763971185687e+09,NULL,NULL);
INSERT INTO "messages" VALUES(8,'local:more shirts',6,'30669d3829be4e2f','local:dan','user','a shirt',NULL,NULL,'dan','local:more shirts',NULL,1.79888437764442467694e+09,NULL,NULL);
INSERT INTO "messages" VALUES(9,'local:more shirts',6,'30669d3829be4e2f','local:dan','assistant','Which size?',NULL,NULL,'','local:more shirts',NULL,1.79888437764893054961e+09,NULL,NULL);
INSERT INTO "messages" VALUES(10,'local:more shirts',7,'30669d3829be4e2f','local:dan','user','XL',NULL,NULL,'dan','local:more shirts',NULL,1.79888437765243959422e+09,NULL,NULL);
INSERT INTO "messages" VALUES(11,'local:more shirts',7,'30669d3829be4e2f','local:dan','assistant','Size XL it is.',NULL,NULL,'','local:more shirts',NULL,1.79888437766016197208e+09,NULL,NULL);
INSERT INTO "messages" VALUES(12,'local:more shirts',7,'30669d3829be4e2f','local:dan','assistant','echo: a shirt',NULL,NULL,'','local:more shirts',NULL,1.79888437766167116164e+09,NULL,NULL);
INSERT INTO "messages" VALUES(13,'local:shirts',8,'3066adbd652356bb','local:ben','user','a shirt',NULL,NULL,'ben','local:shirts',NULL,1.79888437766368961337e+09,NULL,NULL);
INSERT INTO "messages" VALUES(14,'local:shirts',8,'3066adbd652356bb','local:ben','assistant','Which size?',NULL,NULL,'','local:shirts',NULL,1.79888437766544532778e+09,NULL,NULL);
INSERT INTO "messages" VALUES(15,'local:jam',9,'3066a16331f4d36a','local:cleo','user','Where is my quokkaberry jam?',NULL,NULL,'cleo','local:jam',NULL,1.79888437766826272011e+09,NULL,NULL);
INSERT INTO "messages" VALUES(16,'local:jam',9,'3066a16331f4d36a','local:cleo','assistant','echo: Where is my quokkaberry jam?',NULL,NULL,'','local:jam',NULL,1.79888437766983985905e+09,NULL,NULL);
INSERT INTO "messages" VALUES(17,'local:jam',10,'3066bc0e779dc427','local:cleo','user','I want to talk to a person',NULL,NULL,'cleo','local:jam',NULL,1.79888437767333483701e+09,NULL,NULL);
INSERT INTO "messages" VALUES(18,'local:jam',11,'','local:cleo','assistant','On its way.',NULL,NULL,'staff','local:jam',NULL,1.79888437768474555022e+09,'local:sam',NULL);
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
INSERT INTO "outbox" VALUES(1,'3064429190752388','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["3064429190752388-0"]',NULL,'sent',1.79888437707465600971e+09,'306449b0d7e90f36');
INSERT INTO "outbox" VALUES(2,'87a2ea12f382198cs','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"87a2ea12f382198c:withdraw"}]}',NULL,'["87a2ea12f382198cs-0"]',NULL,'sent',1.7988843770985088348e+09,'30645e5025051444');
INSERT INTO "outbox" VALUES(3,'87a2ea12f382198c','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-09 10:06 UTC","buttons":[{"label":"Approve","id":"87a2ea12f382198c:approve:0","style":"primary"},{"label":"Reject","id":"87a2ea12f382198c:reject:0","style":"danger"},{"label":"Edit","id":"87a2ea12f382198c:edit:0"}],"mentions":["local:lead"]}',NULL,'["87a2ea12f382198c-0"]',NULL,'sent',1.79888437709985327724e+09,'30645e5025051444');
INSERT INTO "outbox" VALUES(4,'30646d3e60b81579','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"87a2ea12f382198c"','[]',NULL,'sent',1.79888437710918569567e+09,'30645e5025051444');
INSERT INTO "outbox" VALUES(5,'30647e79fb316877','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"87a2ea12f382198cs"','[]',NULL,'sent',1.79888437711048126219e+09,'30645e5025051444');
INSERT INTO "outbox" VALUES(6,'3064764e9210f9e6','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["3064764e9210f9e6-0"]',NULL,'sent',1.79888437711824274059e+09,'30645e5025051444');
INSERT INTO "outbox" VALUES(7,'7ab9c8c9e4cb626fs','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"7ab9c8c9e4cb626f:withdraw"}]}',NULL,'["7ab9c8c9e4cb626fs-0"]',NULL,'sent',1.79888437763968420026e+09,'3066845cec8682ea');
INSERT INTO "outbox" VALUES(8,'7ab9c8c9e4cb626f','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2027-01-02 10:06 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-09 10:06 UTC","buttons":[{"label":"Approve","id":"7ab9c8c9e4cb626f:approve:0","style":"primary"},{"label":"Reject","id":"7ab9c8c9e4cb626f:reject:0","style":"danger"},{"label":"Edit","id":"7ab9c8c9e4cb626f:edit:0"}],"mentions":["local:lead"]}',NULL,'["7ab9c8c9e4cb626f-0"]',NULL,'sent',1.79888437764017939564e+09,'3066845cec8682ea');
INSERT INTO "outbox" VALUES(9,'cadf581e4ecc1320','local:letters','local:more shirts',6,'local:dan','post','{"text":"Which size?"}',NULL,'["cadf581e4ecc1320-0"]',NULL,'sent',1.79888437764890170094e+09,'30669d3829be4e2f');
INSERT INTO "outbox" VALUES(10,'3066a0bc4cbd5840','local:letters','local:more shirts',7,'local:dan','post','{"text":"Size XL it is."}',NULL,'["3066a0bc4cbd5840-0"]',NULL,'sent',1.79888437766013264658e+09,'30669d3829be4e2f');
INSERT INTO "outbox" VALUES(11,'3066ad461ac4c381','local:letters','local:more shirts',7,'local:dan','post','{"text":"echo: a shirt"}',NULL,'["3066ad461ac4c381-0"]',NULL,'sent',1.79888437766164636607e+09,'30669d3829be4e2f');
INSERT INTO "outbox" VALUES(12,'675680c170e4a488','local:letters','local:shirts',8,'local:ben','post','{"text":"Which size?"}',NULL,'["675680c170e4a488-0"]',NULL,'sent',1.79888437766542434691e+09,'3066adbd652356bb');
INSERT INTO "outbox" VALUES(13,'3066aa9622cd1cd2','local:letters','local:jam',9,'local:cleo','post','{"text":"echo: Where is my quokkaberry jam?"}',NULL,'["3066aa9622cd1cd2-0"]',NULL,'sent',1.79888437766982030871e+09,'3066a16331f4d36a');
INSERT INTO "outbox" VALUES(14,'8b42654c3177b42c','local:letters','local:jam',10,'local:cleo','post','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Not claimed. Waiting on us","buttons":[{"label":"Claim","id":"8b42654c3177b42c:claim"},{"label":"Reply to customer","id":"8b42654c3177b42c:reply"},{"label":"Suggest a reply","id":"8b42654c3177b42c:suggest"},{"label":"Resolve","id":"8b42654c3177b42c:resolve"},{"label":"Assign","id":"8b42654c3177b42c:assign"},{"label":"Wait on customer","id":"8b42654c3177b42c:theirs"},{"label":"Snooze","id":"8b42654c3177b42c:snooze"},{"label":"Make urgent","id":"8b42654c3177b42c:urgent"}],"mentions":["local:sam"]}',NULL,'["8b42654c3177b42c-0"]',NULL,'sent',1.79888437767742490761e+09,NULL);
INSERT INTO "outbox" VALUES(15,'8b42654ct10','local:letters','local:jam',10,'local:cleo','post','{"text":"I''ve passed this on to our team. A person will answer you here."}',NULL,'["8b42654ct10-0"]',NULL,'sent',1.79888437767939710618e+09,NULL);
INSERT INTO "outbox" VALUES(16,'3066b08e70b2d644','local:letters','local:jam',11,'local:cleo','post','{"text":"From sam on our team:\n\nOn its way."}',NULL,'["3066b08e70b2d644-0"]',NULL,'sent',1.79888437768465089794e+09,NULL);
INSERT INTO "outbox" VALUES(17,'3066bb6997828198','local:letters','local:jam',NULL,'local:cleo','edit','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Claimed by sam (local:sam). The bot is silent there. Waiting on us","buttons":[{"label":"Reply to customer","id":"8b42654c3177b42c:reply"},{"label":"Suggest a reply","id":"8b42654c3177b42c:suggest"},{"label":"Resolve","id":"8b42654c3177b42c:resolve"},{"label":"Save as answer","id":"8b42654c3177b42c:save"},{"label":"Assign","id":"8b42654c3177b42c:assign"},{"label":"Wait on customer","id":"8b42654c3177b42c:theirs"},{"label":"Wait on us","id":"8b42654c3177b42c:ours"},{"label":"Snooze","id":"8b42654c3177b42c:snooze"},{"label":"Make urgent","id":"8b42654c3177b42c:urgent"},{"label":"Hand back","id":"8b42654c3177b42c:back"}]}','"8b42654c3177b42c"','[]',NULL,'sent',1.79888437768542122836e+09,NULL);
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
CREATE TABLE recall_blocks (
	user_id TEXT NOT NULL, 
	after_id INTEGER NOT NULL, 
	last_id INTEGER NOT NULL, 
	made_with TEXT NOT NULL, 
	lines BLOB NOT NULL, 
	terms BLOB NOT NULL, 
	signs BLOB NOT NULL, 
	PRIMARY KEY (user_id, after_id)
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
	created FLOAT NOT NULL, to_erase TEXT, is_cancelled BOOLEAN, quoted_message INTEGER, is_muted BOOLEAN, staff_due FLOAT, wake_at FLOAT, is_from_outside BOOLEAN, 
	PRIMARY KEY (id), 
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('306449b0d7e90f36',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"hello"}','done',NULL,'smalltalk',3.646755218505859375e-02,NULL,0,1.79888437706484961503e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('30645e5025051444',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 3"}','done',NULL,'replied',2.17940807342529296875e-02,NULL,0,1.79888437709162139896e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('3066845cec8682ea',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',5.20741224288940429687e-01,NULL,0,1.79888437763551211354e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('30669d3829be4e2f',6,'local:more shirts','local:more shirts','','local:more shirts','local:dan','{"id":"local:dan","name":"dan"}','{"input":"a shirt"}','done',NULL,'replied',0.00689244270324707,NULL,0,1.79888437764438104625e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('3066adbd652356bb',8,'local:shirts','local:shirts','','local:shirts','local:ben','{"id":"local:ben","name":"ben"}','{"input":"a shirt"}','waiting',NULL,'waiting',3.6070346832275390625e-03,NULL,0,1.79888437766364622108e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('3066a16331f4d36a',9,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"Where is my quokkaberry jam?"}','done',NULL,'replied',2.401828765869140625e-03,NULL,0,1.79888437766822266578e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('3066bc0e779dc427',10,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"I want to talk to a person"}','done',NULL,'handed over',NULL,NULL,NULL,1.79888437767242169375e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE sessions (
	user_id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	written FLOAT NOT NULL, 
	PRIMARY KEY (user_id, conversation, name)
);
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
INSERT INTO "tallies" VALUES(20820,'messages',7);
INSERT INTO "tallies" VALUES(20820,'timed',6);
INSERT INTO "tallies" VALUES(20820,'milliseconds',592);
INSERT INTO "tallies" VALUES(20820,'waiting',2);
INSERT INTO "tallies" VALUES(20820,'decisions',1);
INSERT INTO "tallies" VALUES(20820,'decision milliseconds',12);
INSERT INTO "tallies" VALUES(20820,'replied',3);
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
CREATE INDEX runs_wake_at ON runs (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX messages_person ON messages (user_id, id);
CREATE INDEX runs_person ON runs (user_id, turn);
CREATE INDEX handovers_person ON handovers (user_id, created);
CREATE INDEX facts_person ON facts (user_id);
CREATE INDEX facts_audience ON facts (audience);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',18);
INSERT INTO "sqlite_sequence" VALUES('outbox',17);
COMMIT;
